#pragma once

#include "storage/location.hpp"
#include "storage/registry.hpp"

#include <cstddef>
#include <memory_resource>
#include <span>
#include <vector>

namespace weft::detail {

/// An array of one component, in a table or in staging.
struct Column {
    const Component* component;
    std::byte* data;

    [[nodiscard]] std::byte* at(Row row) const { return data + index(row) * component->size; }
};

/// The components of `mask` that take storage, in order of id, with no memory yet.
std::vector<Column> make_columns(const Registry& registry, const ComponentMask& mask);

/// Raw memory from a memory resource.
class Allocation {
public:
    Allocation() = default;
    Allocation(std::pmr::memory_resource& source, std::size_t bytes, std::size_t alignment)
        : data_(static_cast<std::byte*>(source.allocate(bytes, alignment)),
                Release{&source, bytes, alignment}) {}

    [[nodiscard]] std::byte* data() const { return data_.get(); }
    [[nodiscard]] std::size_t bytes() const { return data_ ? data_.get_deleter().bytes : 0; }

private:
    struct Release {
        std::pmr::memory_resource* source;
        std::size_t bytes;
        std::size_t alignment;

        void operator()(std::byte* data) const { source->deallocate(data, bytes, alignment); }
    };

    std::unique_ptr<std::byte, Release> data_;
};

/// Lays columns out one after another in one piece of memory, each on a cache line of its own.
class ColumnLayout {
public:
    /// The first `header` bytes are the caller's.
    ColumnLayout(std::span<const Column> columns, std::size_t rows, std::size_t header);

    [[nodiscard]] std::size_t bytes() const { return bytes_; }
    [[nodiscard]] std::size_t alignment() const { return alignment_; }

    /// Points each of the columns at its place in `memory`.
    void place(std::span<Column> columns, std::byte* memory) const;

private:
    std::size_t rows_;
    std::size_t header_;
    std::size_t bytes_;
    std::size_t alignment_ = cache_line;
};

} // namespace weft::detail
