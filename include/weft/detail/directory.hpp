#pragma once

// The way from a handle to a value. It takes two cache misses, and a processor overlaps those of
// successive lookups only if each is a few instructions long; so this much of storage is inline.

#include <weft/detail/component_mask.hpp>
#include <weft/entity.hpp>

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>

namespace weft::detail {

enum class Slot : std::uint32_t {};
enum class Generation : std::uint32_t { first = 1 };

constexpr Slot slot_of(Entity entity) {
    return static_cast<Slot>(entity.bits() & 0xffff'ffff);
}
constexpr Generation generation_of(Entity entity) {
    return static_cast<Generation>(entity.bits() >> 32);
}

/// A table's place in storage order.
enum class TableId : std::uint32_t { none = 0xffff'ffff };

/// An entity's place in its table.
enum class Row : std::uint32_t {};

struct Location {
    TableId table;
    Row row;

    friend auto operator<=>(const Location&, const Location&) = default;
};

struct IndexEntry {
    Generation generation; ///< Of the slot's latest entity.
    Location location;     ///< In no table once that entity is dead.
};

/// Null if the entity is dead.
inline const Location* locate(std::span<const IndexEntry> entries, Entity entity) {
    const auto slot = static_cast<std::size_t>(slot_of(entity));
    const bool alive = slot < entries.size() && entries[slot].generation == generation_of(entity) &&
                       entries[slot].location.table != TableId::none;
    return alive ? &entries[slot].location : nullptr;
}

/// Good until the next structural change.
struct Directory {
    std::span<const IndexEntry> entries;
    /// By table, then by component. Before the first table there is one that lacks everything,
    /// which is where `TableId::none` leads.
    std::byte* const* const* columns;

    /// The entity's value, or what `otherwise()` returns if it is dead or lacks the component.
    /// Values are `size` bytes apart.
    template <class Otherwise>
    [[nodiscard]] std::byte* find(Entity entity, ComponentId id, std::size_t size,
                                  Otherwise otherwise) const {
        const auto slot = static_cast<std::size_t>(slot_of(entity));
        if (slot < entries.size() && entries[slot].generation == generation_of(entity)) [[likely]] {
            const auto& [table, row] = entries[slot].location;
            if (std::byte* const column =
                    columns[static_cast<std::int32_t>(table)][static_cast<std::size_t>(id)])
                [[likely]] {
                return column + static_cast<std::size_t>(row) * size;
            }
        }
        return otherwise();
    }

    /// The same, or null.
    [[nodiscard]] std::byte* find(Entity entity, ComponentId id, std::size_t size) const {
        return find(entity, id, size, [] { return nullptr; });
    }
};

} // namespace weft::detail
