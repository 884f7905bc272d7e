#pragma once

// The bits of an Entity:
//
//   real         0 | generation: 31, from 1 | slot: 32
//   provisional  1 | serial: 63
//
// A provisional handle reads as a generation that no slot ever reaches, so it is dead to the
// entity index without a test of its own. So is null, whose generation is 0.

#include "platform/platform.hpp"
#include "support/containers.hpp"

#include <weft/detail/directory.hpp>
#include <weft/limits.hpp>

#include <cstdint>
#include <span>
#include <string>

namespace weft::detail {

constexpr Row operator+(Row row, std::size_t offset) {
    return static_cast<Row>(index(row) + offset);
}

/// Numbers the entities staged in a world. One is never used twice.
enum class Serial : std::uint64_t {};

constexpr Entity make_handle(Slot slot, Generation generation) {
    return Entity::from_bits(static_cast<std::uint64_t>(generation) << 32 |
                             static_cast<std::uint64_t>(slot));
}
constexpr Generation next(Generation generation) {
    return static_cast<Generation>(static_cast<std::uint32_t>(generation) + 1);
}

/// No world stages this many entities, so a stored serial above it is not real.
inline constexpr Serial highest_serial{std::uint64_t{1} << 62};

constexpr Serial operator+(Serial serial, std::size_t offset) {
    return static_cast<Serial>(static_cast<std::uint64_t>(serial) + offset);
}
constexpr Entity make_provisional(Serial serial) {
    return Entity::from_bits(provisional_bit | static_cast<std::uint64_t>(serial));
}
constexpr Serial serial_of(Entity provisional) {
    return static_cast<Serial>(provisional.bits() & ~provisional_bit);
}

/// "7v2" is the second entity to use slot 7.
inline std::string text_of(Entity entity) {
    if (is_provisional(entity)) {
        return "provisional " + std::to_string(static_cast<std::uint64_t>(serial_of(entity)));
    }
    return entity ? std::to_string(static_cast<std::uint32_t>(slot_of(entity))) + "v" +
                        std::to_string(static_cast<std::uint32_t>(generation_of(entity)))
                  : "null";
}

/// For messages.
inline std::string name_of(Entity entity) {
    return entity ? "entity " + text_of(entity) : "the null entity";
}

/// The handles for a batch of new entities: recycled slots first, then fresh ones.
struct HandleRange {
    std::span<const Entity> recycled;
    Entity first_fresh;

    Entity operator[](std::size_t i) const {
        return i < recycled.size() ? recycled[i]
                                   : Entity::from_bits(first_fresh.bits() + i - recycled.size());
    }

    /// Writes the handles from number `first` on.
    void copy(std::size_t first, std::span<Entity> to) const;
};

/// Hands out handles, and knows where each living entity is.
///
/// Slots are allocated and freed in batches, in three steps: a `reserve` call, which may throw and
/// changes nothing; a call that does the batch's shared work; and one call for each entity, which
/// several threads may make at once.
class EntityIndex {
public:
    /// Lower limits let tests reach them.
    struct Limits {
        std::size_t entities = max_entities;
        Generation generation = Generation{max_generations};
    };

    /// All that the index knows.
    struct Slots {
        struct Counts {
            std::size_t living = 0;
            std::size_t retired = 0;
            /// Of a slot's first entity. Only a world from a file of format 1 or 2 has a later one.
            Generation fresh_generation = Generation::first;
        };

        Buffer<IndexEntry> entries;
        Buffer<Entity> free; ///< The next handle of each free slot. New entities take from the end.
        Counts counts;
    };

    class Reservation;

    /// How far ahead a loop over scattered handles should call `prefetch`.
    static constexpr std::size_t prefetch_distance = 32;

    explicit EntityIndex(Directory& directory) : directory_(&directory) {}

    void set_limits(Limits limits) { limits_ = limits; }

    [[nodiscard]] std::size_t size() const { return slots_.counts.living; }
    [[nodiscard]] std::size_t bytes() const {
        return capacity_bytes(slots_.entries) + capacity_bytes(slots_.free);
    }

    /// Null if the entity is dead.
    [[nodiscard]] const Location* find(Entity entity) const {
        return locate(directory_->entries, entity);
    }

    void prefetch(Entity entity) const {
        if (index(slot_of(entity)) < slots_.entries.size()) {
            detail::prefetch(&slots_.entries[index(slot_of(entity))]);
        }
    }

    /// How many of that many new entities get no recycled slot. Throws Error if they would pass the
    /// limit on entities.
    std::size_t fresh_slots_for(std::size_t count) const;
    /// Throws as that does.
    void reserve_slots(std::size_t count);
    /// The handles for the next new entities; good until `end_allocation`.
    [[nodiscard]] HandleRange next_handles(std::size_t count) const;
    void begin_allocation(std::size_t count) noexcept;
    void end_allocation(std::size_t count) noexcept;
    void reserve_frees(std::size_t count) {
        if (count > slots_.free.capacity() - slots_.free.size()) [[unlikely]] {
            reserve_more(slots_.free, count);
        }
    }
    /// Returns an entry of the free list for each slot, which `free_slot` fills.
    std::span<Entity> begin_frees(std::size_t count) noexcept;
    /// Returns whether the slot has had its last generation, in which case `retire_exhausted_slots`
    /// must follow.
    bool free_slot(Entity entity, Entity& free_entry) noexcept {
        slots_.entries[index(slot_of(entity))].location.table = TableId::none;
        free_entry = make_handle(slot_of(entity), next(generation_of(entity)));
        return generation_of(entity) == limits_.generation;
    }
    void retire_exhausted_slots() noexcept;

    [[nodiscard]] bool has_room_for(std::size_t count) const {
        return count <= slots_.free.size() ||
               slots_.entries.size() + count - slots_.free.size() <=
                   std::min(slots_.entries.capacity(), limits_.entities);
    }

    /// The handle for the next new entity.
    [[nodiscard]] Entity next_handle() const {
        return !slots_.free.empty() ? slots_.free.back()
                                    : make_handle(static_cast<Slot>(slots_.entries.size()),
                                                  slots_.counts.fresh_generation);
    }

    /// Gives back spare memory.
    void trim() noexcept;

    // For snapshots and files.

    [[nodiscard]] const Slots& slots() const { return slots_; }
    /// The last handle of each retired slot.
    [[nodiscard]] std::vector<Entity> retired() const;
    /// Returns what it had.
    Slots adopt(Slots slots) noexcept;
    /// Makes room for a copy of these, and returns where its entries and free handles go.
    std::pair<IndexEntry*, Entity*> reserve_like(const Slots& other);
    /// Takes their sizes and counts. The caller copies the rest.
    void resize_like(const Slots& other) noexcept;

    /// Throws Error if the index contradicts itself.
    void validate() const;

    // The steps of a batch at once, for one entity for which there is room.

    Entity allocate_one(Location location) noexcept {
        const Entity entity = next_handle();
        if (!slots_.free.empty()) {
            slots_.free.pop_back();
            place(entity, location);
        } else {
            slots_.entries.push_back({generation_of(entity), location});
            directory_->entries = slots_.entries;
        }
        ++slots_.counts.living;
        return entity;
    }
    void free_one(Entity entity) noexcept {
        --slots_.counts.living;
        if (Entity next; !free_slot(entity, next)) [[likely]] {
            slots_.free.push_back(next);
        } else {
            ++slots_.counts.retired;
        }
    }

    /// Says where a new entity is, or where an old one has gone.
    void place(Entity entity, Location location) noexcept {
        slots_.entries[index(slot_of(entity))] = {generation_of(entity), location};
    }

private:
    void trim_entries() noexcept;

    Directory* directory_;
    Slots slots_;
    Limits limits_;
};

/// Room for new entities, which is given back unless they come.
class EntityIndex::Reservation : NonCopyable {
public:
    /// Throws as `reserve_slots` does.
    Reservation(EntityIndex& entities, std::size_t count) {
        if (const Slots& slots = entities.slots_; count > slots.free.size()) {
            const std::size_t capacity = slots.entries.capacity();
            entities.reserve_slots(count);
            grown_ = slots.entries.capacity() > capacity ? &entities : nullptr;
            old_capacity_ = capacity;
        }
    }

    ~Reservation() {
        if (grown_ != nullptr && grown_->slots_.entries.size() <= old_capacity_) {
            grown_->trim_entries();
        }
    }

private:
    EntityIndex* grown_ = nullptr;
    std::size_t old_capacity_ = 0;
};

} // namespace weft::detail
