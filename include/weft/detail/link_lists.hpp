#pragma once

// As much of a relation's storage as a pass needs to read an entity's links inline.
// lib/storage/adjacency.hpp explains the layout.

#include <weft/detail/directory.hpp>

#include <cstddef>
#include <cstdint>
#include <span>

namespace weft::detail {

/// A link's place among the values of its relation.
enum class LinkValueId : std::uint32_t { none = 0xffff'ffff };

/// One link, as one of its two entities lists it.
struct LinkEnd {
    /// No entity has this slot.
    static constexpr Slot erased{0xffff'ffff};

    Slot other;
    LinkValueId value;
};

/// Where one entity's ends are in the arena.
struct LinkList {
    /// A list with more room than this has a hash index, and may hold erased ends.
    static constexpr std::uint32_t most_searched = 64;

    [[nodiscard]] bool is_indexed() const { return capacity > most_searched; }

    std::uint32_t begin = 0;
    std::uint32_t size = 0; ///< With the erased.
    std::uint32_t capacity = 0;
    std::uint32_t reserved = 0; ///< How many more a transaction may append.
};

/// The first of these is not erased.
struct LinkEnds {
    const LinkEnd* first = nullptr;
    const LinkEnd* last = nullptr; ///< One past it.
    std::size_t count = 0;         ///< Without the erased.

    /// Calls `visit(LinkEnd)` for each that is not erased.
    template <class Visit>
    void for_each(Visit visit) const {
        for (const LinkEnd* end = first; end != last; ++end) {
            if (end->other != LinkEnd::erased) {
                visit(*end);
            }
        }
    }
};

/// The lists of one direction of a relation.
struct LinkLists {
    static constexpr std::size_t page_slots = 32;
    static constexpr std::uint32_t no_page = 0xffff'ffff;

    /// Null if the slot has no page.
    [[nodiscard]] const LinkList* list_of(Slot slot) const {
        const auto number = static_cast<std::size_t>(slot);
        const std::size_t range = number / page_slots;
        return range < page_of.size() && page_of[range] != no_page
                   ? &lists[page_of[range] * page_slots + number % page_slots]
                   : nullptr;
    }

    [[nodiscard]] LinkEnds ends_in(const LinkList& list) const {
        const LinkEnd* const start = arena + list.begin;
        if (list.is_indexed()) [[unlikely]] {
            // The cell before it counts the erased ends: those at its start, and all.
            return {start + static_cast<std::size_t>(start[-1].other), start + list.size,
                    list.size - static_cast<std::size_t>(start[-1].value)};
        }
        return {start, start + list.size, list.size};
    }

    [[nodiscard]] LinkEnds ends_of(Slot slot) const {
        const LinkList* const list = list_of(slot);
        return list != nullptr ? ends_in(*list) : LinkEnds{};
    }

    /// Null if the slot does not list `other`.
    [[nodiscard]] const LinkEnd* find(Slot slot, Slot other) const;

    std::span<const std::uint32_t> page_of; ///< For each `page_slots` slots.
    const LinkList* lists = nullptr;        ///< Page by page.
    const LinkEnd* arena = nullptr;
};

/// One relation of a world. Its contents are good until the next structural change.
struct LinkDirectory {
    LinkLists from;
    LinkLists to;
    std::byte* values = nullptr;
    const Directory* entities = nullptr;
};

/// The distance between values of this size. A free place holds a LinkValueId.
constexpr std::size_t link_value_stride(std::size_t size) {
    return size > 0 && size < sizeof(LinkValueId) ? sizeof(LinkValueId) : size;
}

/// The handle of a slot that has a link, and so a living entity.
inline Entity handle_in(const IndexEntry* entries, Slot slot) {
    const Generation generation = entries[static_cast<std::size_t>(slot)].generation;
    return Entity::from_bits(static_cast<std::uint64_t>(generation) << 32 |
                             static_cast<std::uint64_t>(slot));
}

} // namespace weft::detail
