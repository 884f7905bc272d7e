#pragma once

// When k rows leave a table of n, it ends up n - k long. The i-th leaver below that mark is a
// hole, and the i-th stayer above it moves in. Nothing else moves, and the pairs follow from the
// bitmap alone, so blocks can be filled by any threads, in any order, with one result.

#include "storage/row_block.hpp"
#include "storage/row_moves.hpp"

#include <span>
#include <vector>

namespace weft::detail {

/// The plan for closing the gaps that some rows leave in one table.
class HoleFilling {
public:
    /// `size` is what the table will have by then.
    HoleFilling(Table& table, std::size_t size, std::span<const RowBlock> leavers);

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

} // namespace weft::detail
