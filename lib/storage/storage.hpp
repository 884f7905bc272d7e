#pragma once

// The committed entities, and the moves of rows that lib/change makes with them.

#include "storage/entity_ticks.hpp"
#include "storage/forest.hpp"
#include "storage/link_table.hpp"
#include "storage/row_set.hpp"
#include "storage/table.hpp"

#include <array>
#include <atomic>
#include <span>
#include <vector>

namespace weft::detail {

// Moving rows, within a table or between two. A row's parts move in two calls, since only one of
// them is fit for workers. The rows that they move to must be raw memory.
//
// Swap-remove, for many rows at once: when k rows leave a table of n, it ends up n - k long. The
// i-th leaving row below that mark is a hole, and the i-th survivor above it moves in. Nothing else
// moves, and the pairs follow from the bitmap alone, so blocks can be filled by any threads, in any
// order, with one result.

/// Room for the moves of one block. In a list of moves, both `to` and `from` ascend.
using RowMoves = std::array<RowMove, block_rows>;

/// Copies the trivial columns that both tables have.
void copy_trivial(const Table& to, const Table& from, std::span<const RowMove> moves) noexcept;

/// Moves the other columns and the change ticks, and destroys the values that `to` has no column
/// for.
void move_rest(Table& to, const Table& from, std::span<const RowMove> moves) noexcept;

/// The plan for closing the gaps that some rows leave in one table.
class SwapRemovePlan {
public:
    /// `size` is what the table will have by then.
    SwapRemovePlan(Table& table, std::size_t size, std::span<const RowBlock> leaving,
                   std::pmr::memory_resource& memory);

    [[nodiscard]] Table& table() const { return *table_; }
    [[nodiscard]] std::span<const RowBlock> leaving() const { return leaving_; }
    [[nodiscard]] std::size_t new_size() const { return new_size_; }

    /// The moves that fill the holes among `indices`, the members of block number `block`.
    std::span<const RowMove> moves(std::size_t block, std::span<const std::uint16_t> indices,
                                   RowMoves& buffer) const;

private:
    Table* table_;
    std::span<const RowBlock> leaving_;
    std::pmr::vector<std::size_t> ranks_; ///< How many leaving rows come before each block.
    std::size_t new_size_ = 0;
    std::size_t survivors_below_end_ = 0;
};

/// The committed entities: their rows, and the index that leads from a handle to its row.
struct Storage {
    Storage(const Registry& registry, TableMemory& memory, MemoryPool& pool);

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
        for (const RowBlock& block : blocks) {
            block.for_each([&](Row row) { visit(tables[block.first.table].entity(row)); });
        }
    }

    /// The slots up to the last that has a living entity.
    [[nodiscard]] std::size_t slots_in_use() const;

    /// Calls `visit(Entity)` for those that have a component, apart from ghosts.
    template <class Visit>
    void for_each_holder(ComponentId id, Visit visit) const {
        for (const Table* table : tables.having(id)) {
            if (!table->is_read_only()) {
                std::ranges::for_each(std::span(table->entities(), table->size()), visit);
            }
        }
        tables.for_each_page(id, [&](const Table& table, const Page& page) {
            if (!table.is_read_only()) {
                page.members().for_each([&](Row row) { visit(table.entity(row)); });
            }
        });
    }

    /// Whether any removal can take other entities along, as the links are now.
    [[nodiscard]] bool can_cascade() const {
        return std::ranges::any_of(relations, [](const LinkTable& table) {
            return table.options().remove_with_target && table.size() > 0;
        });
    }

    // Change ticks. Passes record their writes, so these are const.

    /// The tick that a write is recorded with.
    [[nodiscard]] Tick now() const { return Tick{clock_.load()}; }
    /// Returns the tick that has just ended.
    Tick advance_clock() const { return Tick{clock_++}; }

    /// Records a write to some values. Several threads may call it at once.
    void mark_written(const Table& table, const Component& component, Row first,
                      std::size_t count) const noexcept {
        if (needs_mark(component)) {
            mark_written(table, component, first, count, now());
        }
    }
    /// Records a write to some members of a page.
    void mark_written(const Page& page, Row first, std::size_t count) const noexcept {
        if (const Component& component = page.component(); needs_mark(component)) {
            page.touch(now());
            note_write(component.id, now());
            mark_entities(tables[page.members().first.table], component, first, count, now());
        }
    }
    /// Records a write to some rows of one block.
    void mark_written(const Table& table, const Component& component,
                      const RowBlock& rows) const noexcept;
    /// Records a write to whole rows, without their toggled components.
    void mark_written(const Table& table, Row first, std::size_t count) const noexcept {
        for (const ComponentId id : table.change_ticks().ids()) {
            mark_written(table, tables.registry()[id], first, count);
        }
    }
    /// The same at a tick that is no earlier than any that those rows have.
    void mark_written(const Table& table, const Component& component, Row first, std::size_t count,
                      Tick tick) const noexcept;

    /// For a component that holds handles, and is not tracked: whether all its values count as
    /// written, whatever their ticks say.
    [[nodiscard]] bool is_all_written(ComponentId id) const { return is_unwatched_[index(id)]; }
    /// For the commit that is about to look through it: from now on, its writes are recorded again.
    void watch(ComponentId id) const noexcept {
        is_unwatched_[index(id)] = false;
        marks_[index(id)] = 0;
    }
    /// For the same commit, if it has left a block marked.
    void note_mark(ComponentId id) const noexcept { marks_[index(id)] = 1; }

    /// Whether `move_rest` has anything to do.
    [[nodiscard]] bool has_rest(const Table& from) const {
        return !from.is_trivial() ||
               std::ranges::any_of(from.change_ticks().ids(), [&](ComponentId id) {
                   return tables.registry()[id].is_tracked ||
                          (marks_[index(id)] > 0 && !is_all_written(id));
               });
    }

    /// No earlier than any change tick of the component.
    [[nodiscard]] Tick latest_write(ComponentId id) const { return latest_writes_[index(id)]; }

    /// For a thread that may read the component everywhere: the rows that have changed since.
    [[nodiscard]] RowSet changed_rows(ComponentId id, Tick since,
                                      const ComponentMask& without) const;

    // Changes. Only lib/change has a world's Storage without const.

    /// Gives `count` new rows the range's handles from `number` on.
    void name_rows(Location first, std::size_t count, const HandleRange& new_handles,
                   std::size_t number) noexcept;

    /// Moves the handles, their entries in the index, and the trivial columns that both tables
    /// have.
    void move_trivial(Table& to, const Table& from, std::span<const RowMove> moves) noexcept;

    /// Moves all of one row, its toggled values too, to a row that has room for them.
    void move_row(Table& to, Table& from, RowMove move) noexcept {
        const Entity mover = from.entity(move.from);
        to.entities()[index(move.to)] = mover;
        entities.place(mover, {to.id(), move.to});
        for (const auto& [component, data] : from.columns()) {
            if (std::byte* const target = to.data(component->id);
                target != nullptr && component->is_trivial()) {
                const std::size_t size = component->size;
                copy_small(target + index(move.to) * size, data + index(move.from) * size, size);
            }
        }
        if (has_rest(from)) {
            move_rest(to, from, {&move, 1});
        }
        if (!from.toggled().empty()) {
            from.toggled().move_row(to.toggled(), move);
        }
    }

    /// For all the slots that the index has room for.
    void reserve_entity_ticks() { entity_ticks.reserve(entities.slots().entries.capacity()); }

    [[nodiscard]] bool has_links() const { return forest.in_use() || !relations.empty(); }
    /// Takes an entity that is being removed out of the hierarchy and all relations.
    void unlink_all(Entity entity) noexcept;

    /// For a world that has been replaced.
    void set_clock(Tick tick) noexcept;

    /// Throws Error if the tables and the index disagree.
    void validate() const;

    Directory directory{}; ///< The tables and the index each keep their part of it up to date.
    Tables tables;
    EntityIndex entities;
    EntityTicks entity_ticks;
    Forest forest;
    std::vector<LinkTable> relations; ///< By id. They stay where they are.

private:
    /// The writes to a component that holds handles are recorded only so that a commit need not
    /// look through all its values. Once they have cost as much as that look would, they are no
    /// longer watched: all values count as written, and further writes cost nothing.
    [[nodiscard]] bool needs_mark(const Component& component) const noexcept {
        constexpr std::size_t rows_per_mark = 64;
        if (!component.records_writes || component.is_tracked) {
            return component.records_writes;
        }
        if (is_all_written(component.id)) {
            return false;
        }
        // These pair with nothing: a count that misses a few only moves the moment of the change.
        std::atomic<std::size_t>& marks = marks_[index(component.id)];
        const std::size_t count = marks.load(std::memory_order_relaxed) + 1;
        marks.store(count, std::memory_order_relaxed);
        if (count > entities.size() / rows_per_mark + tables.size()) {
            is_unwatched_[index(component.id)] = true;
        }
        return true;
    }

    void mark_entities(const Table& table, const Component& component, Row first, std::size_t count,
                       Tick tick) const noexcept {
        if (component.is_tracked && count > 0) {
            const std::span<Tick> ticks = entity_ticks.of(component.id);
            for (const Entity entity : std::span(&table.entity(first), count)) {
                ticks[index(slot_of(entity))] = tick;
            }
        }
    }
    [[nodiscard]] RowSet keep_written(const RowSet& rows, ComponentId id, Tick since) const;

    void note_write(ComponentId id, Tick tick) const noexcept {
        std::atomic<Tick>& latest = latest_writes_[index(id)];
        for (Tick seen = latest; seen < tick && !latest.compare_exchange_weak(seen, tick);) {
        }
    }

    MemoryPool* pool_; ///< For the sets of rows that it returns.
    mutable std::atomic<std::uint64_t> clock_ = 1;
    mutable std::vector<std::atomic<Tick>> latest_writes_; ///< These three are by component.
    mutable std::vector<std::atomic<bool>> is_unwatched_;
    mutable std::vector<std::atomic<std::size_t>> marks_; ///< Since a commit last looked.
};

} // namespace weft::detail
