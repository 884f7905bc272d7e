#pragma once

#include "storage/row_moves.hpp"
#include "storage/row_set.hpp"
#include "world/structure/growth.hpp"

#include <vector>

namespace weft::detail {

struct Core;

/// Closes the gaps that some rows leave. Those that are `doomed` die first; the other leavers must
/// have been transferred by the time of `apply`. Both sets must outlive this.
class Eviction {
public:
    /// Does all that can fail, and changes nothing that shows.
    Eviction(Core& core, const RowSet& leavers, const RowSet& doomed, const Growth& growth);

    void apply() noexcept;

private:
    /// One block of leavers.
    struct Job {
        std::size_t table;      ///< In `fillings_`.
        std::size_t block;      ///< Among that table's.
        const RowBlock* doomed; ///< Null if none of them are.
        std::size_t first_free_entry;
    };

    bool evict_trivial(const Job& job, std::span<Entity> free_entries) const noexcept;
    void evict_rest(const Job& job) const noexcept;

    Core* core_;
    const RowSet* doomed_;
    std::vector<SwapRemovePlan> fillings_;
    std::vector<Job> jobs_;
    std::size_t bytes_ = 0;
};

/// Roughly the memory that moving a block's members touches: a cache line for each scattered value.
inline std::size_t bytes_touched(const Table& table, const RowBlock& block) {
    return std::min(block.count * (table.columns().size() + 2) * cache_line,
                    2 * block_rows * table.row_bytes());
}

} // namespace weft::detail
