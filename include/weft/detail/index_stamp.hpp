#pragma once

#include <weft/detail/compiler.hpp>
#include <weft/detail/component_type.hpp>

#include <cstdint>

namespace weft::detail {

struct IndexAccess;

/// The base of Grid and GroupBy, which hold copies from the world and are in no snapshot. It tells
/// a restore whether the index is still the one that the snapshot saw.
class IndexStamp {
public:
    /// Names the contents: each build gets a new one.
    enum class Build : std::uint64_t { none, unknown = ~std::uint64_t{0} };

    friend Build current_build(const IndexStamp& index) {
        return index.is_stale_ ? Build::unknown : index.build_;
    }

    friend void expect_build(IndexStamp& index, Build expected) {
        index.is_stale_ = index.build_ != expected;
    }

protected:
    void stamp() noexcept;

    void require_fresh() const {
        if (is_stale_) {
            throw_stale();
        }
    }

    /// For a search, which would find nothing in an index that nobody has filled.
    void require_built() const {
        require_fresh();
        if (build_ == Build::none) {
            throw_unbuilt();
        }
    }

private:
    [[noreturn]] WEFT_COLD static void throw_stale();
    [[noreturn]] WEFT_COLD static void throw_unbuilt();

    Build build_ = Build::none;
    bool is_stale_ = false;
};

template <class R>
constexpr auto stamp_finder() -> IndexStamp& (*)(std::byte*) {
    if constexpr (std::is_convertible_v<R*, IndexStamp*>) {
        return [](std::byte* index) -> IndexStamp& { return *typed<R>(index); };
    } else {
        return nullptr;
    }
}

} // namespace weft::detail
