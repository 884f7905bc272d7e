#pragma once

// Arrays of values whose type is erased, for tables and for staging.

#include "storage/entity_index.hpp"
#include "support/allocation.hpp"
#include "types/registry.hpp"

#include <weft/detail/shape.hpp>

#include <cstddef>
#include <memory>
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
template <class Allocator = std::allocator<Column>>
std::vector<Column, Allocator> make_columns(const Registry& registry, const ComponentMask& mask,
                                            Allocator allocator = {}) {
    std::size_t count = 0;
    mask.for_each([&](ComponentId) { ++count; }, registry.size());
    std::vector<Column, Allocator> columns(allocator);
    columns.reserve(count);
    mask.for_each(
        [&](ComponentId id) {
            if (!registry[id].is_tag()) {
                columns.push_back({&registry[id], nullptr});
            }
        },
        registry.size());
    return columns;
}

/// Values that have been built while that could still fail, to be moved into place afterwards.
class Values {
public:
    Values(const ComponentType& type, std::size_t count);
    Values(Values&& other) noexcept;
    Values& operator=(Values&&) = delete;
    ~Values();

    [[nodiscard]] std::byte* at(std::size_t i) const { return memory_.data() + i * type_.size; }

    /// Calls `build(place, i)` for each.
    template <class Build>
    void build(Build build) {
        for (; built_ < count_; ++built_) {
            build(at(built_), built_);
        }
    }

    /// After the caller has built the next one itself.
    void note_built() noexcept { ++built_; }

    /// To raw memory.
    void move_to(std::byte* place) noexcept { move_next_to(place, count_); }
    /// Moves the next `count` values to raw memory.
    void move_next_to(std::byte* place, std::size_t count) noexcept;
    /// For a resource: in the place of its value.
    void replace(std::byte* old) noexcept;

private:
    Component type_;
    Allocation memory_;
    std::size_t count_;
    std::size_t built_ = 0;
    std::size_t moved_ = 0;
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

/// Builds a caller's values in raw memory; `find_place(i)` says where the i-th goes, or gives null
/// to leave it out. If one throws, those built so far are destroyed.
template <class FindPlace>
inline void construct_row(const Registry& registry, const Shape& shape,
                          std::span<const Value> values, FindPlace find_place) {
    const auto place_of = [&](std::size_t i) -> std::byte* {
        return shape.types[i]->size > 0 ? find_place(i) : nullptr;
    };
    std::size_t built = 0;
    try {
        for (; built < values.size(); ++built) {
            std::byte* const place = place_of(built);
            const auto [source, construct] = values[built];
            if (place != nullptr && construct != nullptr) {
                construct(place, source);
            } else if (place != nullptr) {
                registry[registry.id_of(*shape.types[built])].build_copy(place, source);
            }
        }
    } catch (...) {
        while (built-- > 0) {
            if (std::byte* const place = place_of(built)) {
                registry[registry.id_of(*shape.types[built])].drop(place);
            }
        }
        throw;
    }
}

/// Counts the times that any reader, or a commit, has looked for changes.
enum class Tick : std::uint64_t {};

struct RowMove {
    Row to;
    Row from;
};

} // namespace weft::detail
