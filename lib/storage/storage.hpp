#pragma once

#include "storage/entity_index.hpp"
#include "storage/forest.hpp"
#include "storage/row_set.hpp"
#include "storage/table.hpp"

#include <atomic>

namespace weft::detail {

/// The committed entities: their rows, and the index that leads from a handle to its row.
struct Storage {
    Storage(const Registry& registry, std::pmr::memory_resource& memory)
        : tables(registry, memory, directory), entities(directory) {}

    /// The entity's value of a component, or null if the entity is dead or lacks it.
    [[nodiscard]] std::byte* find(Entity entity, const Component& component) const {
        return directory.find(entity, component.id, component.size);
    }

    /// Throws the Error that says why `find` gave null.
    [[noreturn]] void throw_not_found(Entity entity, const Component& component) const;

    /// The rows of those entities that are alive.
    [[nodiscard]] RowSet rows_of(std::span<const Entity> handles) const;

    /// Writes the handles of a block's members, in order.
    void copy_handles(const RowBlock& block, Entity* to) const;

    /// Calls `visit(Entity)` for the members of some blocks, in order.
    template <class Visit>
    void for_each_entity(std::span<const RowBlock> blocks, Visit visit) const {
        RowIndices picks;
        for (const RowBlock& block : blocks) {
            for (const std::size_t offset : block.list(picks)) {
                visit(tables[block.first.table].entity(block.first.row + offset));
            }
        }
    }

    /// Gives `count` new rows the range's handles from `number` on.
    void name_rows(Location first, std::size_t count, const HandleRange& new_handles,
                   std::size_t number) noexcept;

    /// What a write is stamped with.
    [[nodiscard]] Tick now() const { return Tick{clock_.load()}; }
    /// Returns the tick that has just ended.
    Tick advance_clock() { return Tick{clock_++}; }

    void set_clock(Tick tick) noexcept { clock_ = index(tick); }

    /// All but the clock.
    void swap_contents(Storage& other) noexcept {
        tables.swap(other.tables);
        other.entities.adopt(entities.adopt(other.entities.adopt({})));
        std::swap(forest, other.forest);
    }

    /// Records a write to one value.
    void touch(Location at, const Component& component) const noexcept {
        if (component.records_writes) {
            tables[at.table].change_ticks().touch(component.id, at.row, 1, now());
        }
    }

    /// Throws Error if the tables and the index disagree.
    void validate() const;

    Directory directory{}; ///< The tables and the index each keep their part of it up to date.
    Tables tables;
    EntityIndex entities;
    Forest forest;

private:
    std::atomic<std::uint64_t> clock_ = 1;
};

} // namespace weft::detail
