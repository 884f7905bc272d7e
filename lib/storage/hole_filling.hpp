#pragma once

// When k rows leave a table of n, it ends up n - k long. The i-th leaver below that mark is a
// hole, and the i-th stayer above it moves in. Nothing else moves, and the pairs follow from the
// bitmap alone, so blocks can be filled by any threads, in any order, with one result.

#include "storage/entity_index.hpp"
#include "storage/row_block.hpp"
#include "storage/table.hpp"

#include <span>
#include <vector>

namespace weft::detail {

struct RowMove {
    Row to;
    Row from;
};

using RowMoves = std::array<RowMove, block_rows>;

/// The plan for closing the gaps that some rows leave in one table.
class HoleFilling {
public:
    HoleFilling(Table& table, std::span<const RowBlock> leavers);

    [[nodiscard]] Table& table() const { return *table_; }
    [[nodiscard]] std::span<const RowBlock> leavers() const { return leavers_; }
    [[nodiscard]] std::size_t new_size() const { return new_size_; }

    /// The moves that fill the holes among `picks`, the members of block number `block`.
    std::span<const RowMove> moves(std::size_t block, std::span<const std::uint16_t> picks,
                                   RowMoves& buffer) const;

private:
    Table* table_;
    std::span<const RowBlock> leavers_;
    std::vector<std::size_t> ranks_; ///< How many leavers come before each block.
    std::size_t new_size_ = 0;
    std::size_t stayers_below_mark_ = 0;
};

/// Copies `from[move.from]` to `to[move.to]` for each move. The component must be trivial.
void copy_rows(const Column& to, const Column& from, std::span<const RowMove> moves) noexcept;

/// Carries out the moves for the handles, the index and every trivial column.
void move_trivial(Table& table, EntityIndex& entities, std::span<const RowMove> moves) noexcept;

/// Carries out the moves for the other columns, whose holes must be raw memory by now.
void move_nontrivial(Table& table, std::span<const RowMove> moves) noexcept;

/// Closes the gap that one row leaves, which must be raw memory by now.
void fill_hole(Table& table, EntityIndex& entities, Row hole) noexcept;

} // namespace weft::detail
