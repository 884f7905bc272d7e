#pragma once

// As much of a relation's storage as a pass needs to read an entity's links inline.
// lib/storage/adjacency.hpp and link_table.hpp explain the layout.

#include <weft/detail/component_type.hpp>
#include <weft/detail/directory.hpp>

#include <cstddef>
#include <cstdint>
#include <span>

namespace weft::detail {

/// Marks a gap in a long list. No entity has this slot.
inline constexpr Slot erased_end{0xffff'ffff};

/// Where one entity's ends are in the arena.
struct LinkList {
    /// A list with more room than this has a hash index, and may have gaps.
    static constexpr std::uint32_t most_searched = 64;

    [[nodiscard]] bool is_indexed() const { return capacity > most_searched; }

    std::uint32_t begin = 0;
    std::uint32_t size = 0; ///< With the gaps.
    std::uint32_t capacity = 0;
    std::uint32_t reserved = 0; ///< How many more a transaction may append.
};

/// The places in the arena of one entity's ends. The first is no gap.
struct LinkEnds {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::size_t count = 0; ///< Without the gaps.
};

/// The lists of one direction of a relation.
struct LinkLists {
    static constexpr std::size_t page_slots = 32;
    static constexpr std::uint32_t no_page = 0xffff'ffff;
    static constexpr std::size_t no_end = ~std::size_t{0};

    /// The words at the start of a long list's index.
    enum IndexWord : std::uint8_t { leading_gaps, all_gaps, first_bucket };

    /// Null if the slot has no page.
    [[nodiscard]] const LinkList* list_of(Slot slot) const {
        const auto number = static_cast<std::size_t>(slot);
        const std::size_t range = number / page_slots;
        return range < page_of.size() && page_of[range] != no_page
                   ? &lists[page_of[range] * page_slots + number % page_slots]
                   : nullptr;
    }

    /// For a long list: the place before its ends says where that is in `indexes`.
    [[nodiscard]] std::size_t index_of(const LinkList& list) const {
        return static_cast<std::size_t>(others[list.begin - 1]);
    }

    [[nodiscard]] LinkEnds ends_in(const LinkList& list) const {
        LinkEnds ends{list.begin, std::size_t{list.begin} + list.size, list.size};
        if (list.is_indexed()) [[unlikely]] {
            ends.begin += indexes[index_of(list) + leading_gaps];
            ends.count -= indexes[index_of(list) + all_gaps];
        }
        return ends;
    }

    [[nodiscard]] LinkEnds ends_of(Slot slot) const {
        const LinkList* const list = list_of(slot);
        return list != nullptr ? ends_in(*list) : LinkEnds{};
    }

    /// Calls `visit(Slot other, std::size_t place)` for each that is no gap.
    template <class Visit>
    void for_each(const LinkEnds& ends, Visit visit) const {
        for (std::size_t place = ends.begin; place != ends.end; ++place) {
            if (others[place] != erased_end) {
                visit(others[place], place);
            }
        }
    }

    /// The place where the slot lists `other`, or `no_end`.
    [[nodiscard]] std::size_t find(Slot slot, Slot other) const;

    std::span<const std::uint32_t> page_of; ///< For each `page_slots` slots.
    const LinkList* lists = nullptr;        ///< Page by page.
    const Slot* others = nullptr;           ///< These two are the arena.
    std::byte* payloads = nullptr;
    const std::uint32_t* indexes = nullptr;
};

class Border;

/// One relation of a world. Its contents are good until the next structural change.
struct LinkDirectory {
    LinkLists from;
    LinkLists to;
    std::byte* shared_values = nullptr;
    const Directory* entities = nullptr;
    const Border* border = nullptr; ///< Null unless the world can have ghosts.
    bool is_symmetric = false;
};

// For a world with a border, and entities that are alive.

/// Whether this rank has the slot's whole list, and the components of each far end.
WEFT_PURE bool can_list(const LinkDirectory& links, const LinkLists& lists, Slot slot) noexcept;
/// Throws the Error that says why not.
[[noreturn]] WEFT_COLD void refuse_list(const LinkDirectory& links, Entity entity);
/// Throws Error unless this rank would know of a link between the two.
void require_known_pair(const LinkDirectory& links, Entity source, Entity target);

/// Whether each end's payload is a copy of the link's value. If not, it is a LinkValueId.
constexpr bool is_copied_to_ends(std::size_t size, bool is_trivially_copyable) {
    return is_trivially_copyable && size <= 16;
}

/// The place of a value that both ends of a link share.
enum class LinkValueId : std::uint32_t { none = 0xffff'ffff };

/// The distance between shared values of this size. A free place holds a LinkValueId.
constexpr std::size_t shared_value_stride(std::size_t size) {
    return size < sizeof(LinkValueId) ? sizeof(LinkValueId) : size;
}

/// The value of the link whose end is at this place.
template <class T>
const T& link_value(std::byte* payloads, std::byte* shared_values, std::size_t place) {
    if constexpr (is_tag<T>) {
        return *typed<T>(component_type<T>.tag);
    } else if constexpr (is_copied_to_ends(sizeof(T), std::is_trivially_copyable_v<T>)) {
        return typed<T>(payloads)[place];
    } else {
        const auto id = static_cast<std::size_t>(typed<LinkValueId>(payloads)[place]);
        return *typed<T>(shared_values + id * shared_value_stride(sizeof(T)));
    }
}

/// The handle of a slot that has a link, and so a living entity.
inline Entity handle_in(const IndexEntry* entries, Slot slot) {
    const Generation generation = entries[static_cast<std::size_t>(slot)].generation;
    return Entity::from_bits(static_cast<std::uint64_t>(generation) << 32 |
                             static_cast<std::uint64_t>(slot));
}

} // namespace weft::detail
