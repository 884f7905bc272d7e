#pragma once

// This room owns a world's committed data: tables of rows, the entity index, links and resources.
// It starts no thread, and knows nothing of sets or hooks; lib/change keeps those in step.

#include "storage/link_tables.hpp"
#include "storage/row_set.hpp"
#include "storage/table.hpp"
#include "storage/write_log.hpp"

#include <array>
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

    /// Calls `visit(Entity)` for the entities that have a component, apart from ghosts.
    template <class Visit>
    void for_each_holder(ComponentId id, Visit visit) const {
        tables.for_each_table_with(id, [&](const Table& table) {
            if (!table.is_read_only()) {
                table.for_each_run(id, [&](Row first, std::size_t count) {
                    std::ranges::for_each(std::span(&table.entity(first), count), visit);
                });
            }
        });
    }

    /// Whether `move_rest` has anything to do.
    [[nodiscard]] bool has_rest(const Table& from) const {
        return !from.is_trivial() || (!from.change_ticks().empty() && writes.has_live_ticks(from));
    }

    // The ways to a value that is about to be written. Each records the write.

    /// The row must have a place for the component.
    std::byte* write(Location at, const Component& component) const noexcept {
        const Table& table = tables[at.table];
        writes.record(table, component, at.row, 1);
        return table.place(component, at.row);
    }
    /// Calls `visit(std::byte*)` with the value of each of these rows, which all have one.
    template <class Visit>
    void write_each(const RowBlock& rows, const Component& component, Visit visit) const {
        const Table& table = tables[rows.first.table];
        writes.record(table, component, rows);
        if (!component.is_tag()) {
            table.for_each_value(component, rows, visit);
        }
    }
    /// For a caller that overwrites all of a table's own columns.
    void write_all(const Table& table) const noexcept { writes.record(table, Row{}, table.size()); }

    // Changes. Only lib/change has a world's Storage without const.

    /// Lengthens a table by rows that have been given their handles. Their values count as written.
    void append_rows(Table& table, std::size_t count) noexcept {
        writes.record(table, table.end(), count);
        table.set_size(table.size() + count);
    }
    /// Consecutive rows of one block get a toggled component, for which they have a page. Their
    /// values count as written.
    void admit(Page& page, Row first, std::size_t count) noexcept {
        if (count == 1) {
            page.insert(first);
        } else {
            page.insert(RowBlock::run_of({page.members().first.table, first}, count));
        }
        if (page.component().records_writes) {
            writes.record(tables[page.members().first.table], page.component(), first, count);
        }
    }
    /// One row gets a component. Unless that is toggled, the row has it already by its table.
    void admit(Table& table, const Component& component, Row row) noexcept {
        if (component.is_toggled) {
            admit(*table.toggled().page(component.id, row), row, 1);
        }
    }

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
        for (const auto [component, data] : from.columns()) {
            if (std::byte* const target = to.data(component->id);
                target != nullptr && component->is_trivial()) [[likely]] {
                const std::size_t size = component->size;
                copy_small(target + index(move.to) * size, data + index(move.from) * size, size);
            }
        }
        if (has_rest(from)) [[unlikely]] {
            move_rest(to, from, {&move, 1});
        }
        if (!from.toggled().empty()) [[unlikely]] {
            from.toggled().move_row(to.toggled(), move);
        }
    }

    /// Whether so many more need no memory, apart from their rows.
    [[nodiscard]] bool has_room_for_entities(std::size_t count) const {
        return entities.has_room_for(count) &&
               writes.entity_ticks.has_room_for(entities.slots().entries.capacity());
    }
    /// For all the slots that the index has room for.
    void reserve_entity_ticks() {
        writes.entity_ticks.reserve(entities.slots().entries.capacity());
    }

    /// Throws Error if the tables and the index disagree.
    void validate() const;

    Directory directory{}; ///< The tables and the index each keep their part of it up to date.
    Tables tables;
    EntityIndex entities;
    LinkTables links;
    WriteLog writes;
    std::uint64_t version = 0; ///< It rises in each structural call that may move a row.

private:
    MemoryPool* pool_; ///< For the sets of rows that it returns.
};

} // namespace weft::detail
