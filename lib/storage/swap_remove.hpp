#pragma once

// Moving rows, within a table or between two. A row's parts move in two calls, since only one of
// them is fit for workers. The rows that they move to must be raw memory.
//
// Swap-remove, for many rows at once: when k rows leave a table of n, it ends up n - k long. The
// i-th leaving row below that mark is a hole, and the i-th survivor above it moves in. Nothing else
// moves, and the pairs follow from the bitmap alone, so blocks can be filled by any threads, in any
// order, with one result.

#include "storage/entity_index.hpp"
#include "storage/row_set.hpp"
#include "storage/table.hpp"

#include <array>
#include <span>
#include <vector>

namespace weft::detail {

struct RowMove {
    Row to;
    Row from;
};

/// Room for the moves of one block. In a list of moves, both `to` and `from` ascend.
using RowMoves = std::array<RowMove, block_rows>;

/// Copies the trivial columns that both tables have.
void copy_trivial(const Table& to, const Table& from, std::span<const RowMove> moves) noexcept;

/// Whether `move_rest` has anything to do.
inline bool has_rest(const Table& from) {
    return !from.is_trivial() || !from.change_ticks().empty();
}

/// Moves the other columns and the change ticks, and destroys the values that `to` has no column
/// for.
void move_rest(Table& to, const Table& from, std::span<const RowMove> moves) noexcept;

/// The plan for closing the gaps that some rows leave in one table.
class SwapRemovePlan {
public:
    /// `size` is what the table will have by then.
    SwapRemovePlan(Table& table, std::size_t size, std::span<const RowBlock> leaving);

    [[nodiscard]] Table& table() const { return *table_; }
    [[nodiscard]] std::span<const RowBlock> leaving() const { return leaving_; }
    [[nodiscard]] std::size_t new_size() const { return new_size_; }

    /// The moves that fill the holes among `picks`, the members of block number `block`.
    std::span<const RowMove> moves(std::size_t block, std::span<const std::uint16_t> picks,
                                   RowMoves& buffer) const;

private:
    Table* table_;
    std::span<const RowBlock> leaving_;
    std::vector<std::size_t> ranks_; ///< How many leaving rows come before each block.
    std::size_t new_size_ = 0;
    std::size_t survivors_below_end_ = 0;
};

} // namespace weft::detail
