#pragma once

#include "storage/row_moves.hpp"
#include "storage/row_set.hpp"
#include "world/structure/growth.hpp"

#include <vector>

namespace weft::detail {

struct Core;

/// Moves rows to the ends of other tables. It leaves gaps behind, for an Eviction, and raw memory
/// in the columns that are new to a row.
class Transfers {
public:
    /// The blocks must outlive this. Returns where in `to` their members will start.
    Row add(Table& to, const Table& from, std::span<const RowBlock> blocks, Growth& growth);

    void apply(Core& core) const noexcept;

private:
    struct Job {
        Table* to;
        const Table* from;
        const RowBlock* block;
        Row first;

        std::span<const RowMove> moves(RowMoves& buffer) const;
    };

    std::vector<Job> jobs_;
    std::size_t bytes_ = 0;
};

} // namespace weft::detail
