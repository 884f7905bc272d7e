#pragma once

// The bytes of a value whose layout is known. docs/file-format.md describes them.

#include "types/layout.hpp"

#include <weft/detail/codec.hpp>
#include <weft/detail/io/contexts.hpp>

namespace weft::detail {

/// How deep structs and containers may nest in one value, so that no walk runs out of stack.
inline constexpr int most_nesting = 1000;

[[noreturn]] void throw_nested_too_deep();

/// Appends values to bytes, which are complete once the writer is gone.
class ValueWriter {
public:
    ValueWriter(Bytes& out, const WriteContext& context)
        : out_(&out), context_(&context), start_(out.size()), used_(start_) {}
    ValueWriter(const ValueWriter&) = delete;
    ValueWriter& operator=(const ValueWriter&) = delete;
    ~ValueWriter() { out_->resize(used_); }

    /// For consecutive values. Throws Error if one nests too deep, or has a variant with no value.
    void write(const Layout& layout, const std::byte* values, std::size_t count = 1);

private:
    [[nodiscard]] std::byte* extend(std::size_t size);
    template <class Number>
    void put(Number number);
    void write_flat(const Layout& layout, const std::byte* values, std::size_t count);
    void write_verbatim(const Layout& layout, const std::byte* container);
    void write_one(const Layout& layout, const std::byte* value);
    void write_container(const Layout& layout, std::byte* container);
    void write_hashed(const Layout& layout, std::byte* container);

    Bytes* out_;
    const WriteContext* context_;
    std::size_t start_;
    std::size_t used_; ///< The bytes beyond it are room to grow.
    int depth_ = 0;
};

} // namespace weft::detail
