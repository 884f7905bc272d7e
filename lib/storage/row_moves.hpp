#pragma once

// Moving rows, within a table or between two. A row's parts move in two calls, since only one of
// them is fit for workers. The rows that they move to must be raw memory.

#include "storage/entity_index.hpp"
#include "storage/table.hpp"

#include <array>
#include <span>

namespace weft::detail {

struct RowMove {
    Row to;
    Row from;
};

/// Room for the moves of one block. In a list of moves, both `to` and `from` ascend.
using RowMoves = std::array<RowMove, block_rows>;

/// Moves the handles, their entries in the index, and the trivial columns that both tables have.
void move_trivial(const Table& to, const Table& from, EntityIndex& entities,
                  std::span<const RowMove> moves) noexcept;

/// Whether `move_rest` has anything to do.
inline bool has_rest(const Table& from) {
    return !from.is_trivial() || !from.stamps().empty();
}

/// Moves the other columns and the stamps, and destroys the values that `to` has no column for.
void move_rest(Table& to, const Table& from, std::span<const RowMove> moves) noexcept;

/// Closes the gap that one row leaves, which must be raw memory by now.
void fill_hole(Table& table, EntityIndex& entities, Row hole) noexcept;

} // namespace weft::detail
