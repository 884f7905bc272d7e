#pragma once

// Work on large RowSets that is linear in their size, spread over the workers.

#include "exec/workers.hpp"
#include "storage/storage.hpp"

#include <weft/detail/set_operation.hpp>

#include <cstdint>
#include <span>

namespace weft::detail {

/// One job's way to its bitmap of all the rows of a world.
struct WorldBitmap {
    void add(Location at) const {
        const std::size_t row = index(at.row);
        words[first_words[index(at.table)] + row / 64] |= std::uint64_t{1} << row % 64;
    }

    std::uint64_t* words;
    const std::size_t* first_words; ///< By table.
};

/// Calls `mark(job, bitmap)` for each job, and returns the rows that any of them has added. `bytes`
/// is roughly the memory that the jobs touch. `workers` may be null.
[[nodiscard]] RowSet mark_rows(const Workers* workers, const Storage& storage, std::size_t jobs,
                               std::size_t bytes, MemoryPool& pool,
                               FunctionRef<void(std::size_t, WorldBitmap)> mark);

// Whether `find_rows` and `combine_rows` could gain from workers, for a caller who has yet to
// borrow them.

[[nodiscard]] inline bool is_large(const Workers& workers, std::span<const Entity> handles) {
    return handles.size() >= (workers.shakes() ? 2 : tuning::light_items_per_task);
}

[[nodiscard]] inline bool is_large(const Workers& workers, const RowSet& a, const RowSet& b) {
    const std::size_t smaller = std::min(a.blocks().size_bytes(), b.blocks().size_bytes());
    return smaller >= (workers.shakes() ? 1 : tuning::bytes_worth_workers / 2);
}

/// The rows of those that are alive. `workers` may be null.
[[nodiscard]] RowSet find_rows(const Workers* workers, const Storage& storage,
                               std::span<const Entity> handles, MemoryPool& pool);

/// `workers` may be null.
[[nodiscard]] RowSet combine_rows(const Workers* workers, SetOperation operation, const RowSet& a,
                                  const RowSet& b, MemoryPool& pool);

} // namespace weft::detail
