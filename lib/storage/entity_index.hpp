#pragma once

#include "storage/handle.hpp"
#include "storage/location.hpp"
#include "support/buffer.hpp"
#include "support/prefetch.hpp"

#include <weft/limits.hpp>

#include <span>

namespace weft::detail {

/// The handles for a batch of new entities: recycled slots first, then fresh ones.
struct Grant {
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
/// Births and deaths come in batches, in three steps: a `reserve` call, which may throw and changes
/// nothing; a call that does the batch's shared work; and one call for each entity, which several
/// threads may make at once.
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
            /// Above that of every entity in a slot that `shrink` forgot.
            Generation fresh_generation = Generation::first;
        };

        Buffer<IndexEntry> entries;
        Buffer<Entity> free; ///< The next handle of each free slot. Births take from the end.
        Counts counts;
    };

    class Reservation;

    explicit EntityIndex(Directory& directory) : directory_(&directory) {}

    void set_limits(Limits limits) { limits_ = limits; }

    [[nodiscard]] std::size_t size() const { return slots_.counts.living; }
    [[nodiscard]] std::size_t bytes() const;

    /// Null if the entity is dead.
    [[nodiscard]] const Location* find(Entity entity) const {
        return locate(slots_.entries, entity);
    }

    void prefetch(Entity entity) const {
        if (index(slot_of(entity)) < slots_.entries.size()) {
            detail::prefetch(&slots_.entries[index(slot_of(entity))]);
        }
    }

    /// Throws Error if that would pass the limit on entities.
    void reserve_births(std::size_t count);
    /// The handles for the next births; good until `end_births`.
    [[nodiscard]] Grant next_handles(std::size_t count) const;
    void begin_births(std::size_t count) noexcept;
    void end_births(std::size_t count) noexcept;
    /// Says where a new entity is, or where an old one has gone.
    void place(Entity entity, Location location) noexcept {
        slots_.entries[index(slot_of(entity))] = {generation_of(entity), location};
    }

    void reserve_deaths(std::size_t count) { reserve_more(slots_.free, count); }
    /// Returns a place for each death, which `bury` fills.
    std::span<Entity> begin_deaths(std::size_t count) noexcept;
    /// Returns whether the slot is worn out, in which case `retire_worn_slots` must follow.
    bool bury(Entity entity, Entity& grave) noexcept {
        slots_.entries[index(slot_of(entity))].location.table = TableId::none;
        grave = make_handle(slot_of(entity), next(generation_of(entity)));
        return generation_of(entity) == limits_.generation;
    }
    void retire_worn_slots() noexcept;

    /// Forgets the free slots at the end, and gives back spare memory.
    void shrink() noexcept;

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

private:
    Directory* directory_;
    Slots slots_;
    Limits limits_;
};

/// Room for births, which is given back unless they happen.
class EntityIndex::Reservation {
public:
    /// Throws as `reserve_births` does.
    Reservation(EntityIndex& entities, std::size_t count)
        : entities_(&entities), capacity_(entities.slots_.entries.capacity()) {
        entities.reserve_births(count);
    }
    Reservation(const Reservation&) = delete;
    Reservation& operator=(const Reservation&) = delete;

    ~Reservation() {
        Buffer<IndexEntry>& entries = entities_->slots_.entries;
        if (entries.capacity() > capacity_ && entries.size() <= capacity_) {
            try_shrink(entries);
            entities_->directory_->entries = entries;
        }
    }

private:
    EntityIndex* entities_;
    std::size_t capacity_;
};

} // namespace weft::detail
