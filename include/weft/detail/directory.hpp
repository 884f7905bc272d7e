#pragma once

// The way from a handle to a value. It takes two cache misses, and a processor overlaps those of
// successive lookups only if each is a few instructions long; so this much of storage is inline.

#include <weft/detail/compiler.hpp>
#include <weft/detail/component_mask.hpp>
#include <weft/entity.hpp>

#include <atomic>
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

inline constexpr std::uint64_t provisional_bit = std::uint64_t{1} << 63;

constexpr bool is_provisional(Entity entity) {
    return (entity.bits() & provisional_bit) != 0;
}

class ProvisionalMap;

/// The real handle of a staged entity. Throws Error before its commit, and once it has expired.
WEFT_COLD Entity committed_handle(const ProvisionalMap& map, Entity provisional);

/// As `committed_handle`, but it returns a handle whose commit is still to come as it is.
WEFT_COLD Entity unexpired_handle(const ProvisionalMap& map, Entity provisional);

inline Entity unexpired_handle(const ProvisionalMap* map, Entity handle) {
    return is_provisional(handle) && map != nullptr ? unexpired_handle(*map, handle) : handle;
}

/// As `committed_handle`, but it returns the provisional handle in place of an Error.
WEFT_COLD WEFT_PURE Entity latest_handle(const ProvisionalMap& map, Entity provisional) noexcept;

/// Throws the Error of `committed_handle`.
[[noreturn]] WEFT_COLD void throw_unusable(const ProvisionalMap& map, Entity provisional);

/// For any handle, and a map that may be null.
inline Entity latest_handle(const ProvisionalMap* map, Entity handle) noexcept {
    return is_provisional(handle) && map != nullptr ? latest_handle(*map, handle) : handle;
}

/// A table's place in storage order.
enum class TableId : std::uint32_t { none = 0xffff'ffff };

/// An entity's place in its table.
enum class Row : std::uint32_t {};

/// The rows that one block of a row bitmap covers, and so the most that a capturing loop gets.
inline constexpr std::size_t block_rows = 1024;

/// Whether a block's bitmap has the row at this offset.
inline bool has_bit(const std::uint64_t* words, std::size_t offset) {
    return (words[offset / 64] >> offset % 64 & 1) != 0;
}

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

/// One block of a toggled component.
struct PageEntry {
    std::uint64_t* members; ///< All 0 if the block has no page.
    std::byte* values;
    std::size_t* count; ///< Of the members. Null if the block has no page.
};

class ToggledColumn;

/// One toggled component in one table. Null if there is no such column.
struct ToggledEntry {
    const PageEntry* pages = nullptr; ///< By block. It is good only while there is a column.
    ToggledColumn* column = nullptr;
    mutable std::size_t members = 0; ///< In all its pages.
};

/// One component in each table. Before the first table is one that lacks everything, which is where
/// `TableId::none` leads.
struct ComponentColumns {
    /// Null unless the table has a column of its own for it.
    [[nodiscard]] std::byte* column(const Location& at) const {
        return values[static_cast<std::int32_t>(at.table)];
    }

    // For a toggled component. Both are null if the table has no column for it.

    [[nodiscard]] const ToggledEntry* toggled_column(const Location& at) const {
        return toggled[static_cast<std::int32_t>(at.table)];
    }
    [[nodiscard]] const PageEntry* page(const Location& at) const {
        const ToggledEntry* const entry = toggled_column(at);
        return entry != nullptr ? &entry->pages[static_cast<std::size_t>(at.row) / block_rows]
                                : nullptr;
    }

    /// It takes no branch on the answer, which may be hard to predict.
    [[nodiscard]] bool has(const Location& at) const {
        if (toggled == nullptr) [[likely]] {
            return column(at) != nullptr;
        }
        const PageEntry* const found = page(at);
        return found != nullptr &&
               has_bit(found->members, static_cast<std::size_t>(at.row) % block_rows);
    }

    /// The value of a toggled component, or null. It reads the location anew, or the compiler would
    /// keep its parts in registers on the usual path too.
    [[nodiscard]] std::byte* find_toggled(const volatile Location& place, std::size_t size) const {
        if (toggled == nullptr) {
            return nullptr;
        }
        const Location at{place.table, place.row};
        const std::size_t offset = static_cast<std::size_t>(at.row) % block_rows;
        const PageEntry* const found = page(at);
        return found != nullptr && has_bit(found->members, offset) ? found->values + offset * size
                                                                   : nullptr;
    }

    std::byte* const* values = nullptr;
    const ToggledEntry* const* toggled = nullptr; ///< Null unless the component is toggled.
};

/// When the library must see a write through a handle. A later one is stricter.
enum class WriteCheck : std::uint8_t {
    never,
    while_watched, ///< The component holds handles.
    always         ///< It is tracked, or the entity may be a ghost.
};

/// Good until the next structural change.
struct Directory {
    std::span<const IndexEntry> entries;
    const ComponentColumns* columns; ///< By component.
    const ProvisionalMap* provisional;
    /// By component: whether no write to it has to be recorded just now. See `Storage::needs_mark`.
    const std::atomic<bool>* is_unwatched;

    /// Whether a write to the component may go without a call of the library.
    [[nodiscard]] bool may_write(ComponentId id, WriteCheck check) const {
        if (check == WriteCheck::never) [[likely]] {
            return true;
        }
        // Pairs with nothing: only a commit clears it, and claims order that with every writer.
        return check == WriteCheck::while_watched &&
               is_unwatched[static_cast<std::size_t>(id)].load(std::memory_order_relaxed);
    }

    /// The handle that the other functions here take, for one that a user has given.
    [[nodiscard]] Entity real(Entity given) const {
        // A call that could both return and write memory would slow the caller's loop.
        if (is_provisional(given)) [[unlikely]] {
            given = latest_handle(*provisional, given);
            if (is_provisional(given)) {
                throw_unusable(*provisional, given);
            }
        }
        return given;
    }

    /// The entity's value, or what `otherwise()` returns if it is dead or lacks the component.
    /// Values are `size` bytes apart. Unless `MayToggle`, it finds no toggled component.
    template <bool MayToggle = true, class Otherwise>
    [[nodiscard]] std::byte* find(Entity entity, const ComponentColumns& component,
                                  std::size_t size, Otherwise otherwise) const {
        if (const Location* const at = latest_location(entity)) [[likely]] {
            if (std::byte* const column = component.column(*at)) [[likely]] {
                return column + static_cast<std::size_t>(at->row) * size;
            }
            if (std::byte* const value = MayToggle ? component.find_toggled(*at, size) : nullptr) {
                return value;
            }
        }
        return otherwise();
    }

    /// An entity's component, or null.
    [[nodiscard]] std::byte* find(Entity entity, ComponentId id, std::size_t size) const {
        return find(entity, columns_of(id), size, [] { return nullptr; });
    }

    [[nodiscard]] bool has(Entity entity, ComponentId id) const {
        const Location* const at = latest_location(entity);
        return at != nullptr && columns_of(id).has(*at);
    }

    [[nodiscard]] const ComponentColumns& columns_of(ComponentId id) const {
        return columns[static_cast<std::size_t>(id)];
    }

    /// Null unless the entity is the latest in its slot. If it has died, it is in no table.
    [[nodiscard]] const Location* latest_location(Entity entity) const {
        const auto slot = static_cast<std::size_t>(slot_of(entity));
        if (slot < entries.size() && entries[slot].generation == generation_of(entity)) [[likely]] {
            return &entries[slot].location;
        }
        return nullptr;
    }
};

} // namespace weft::detail
