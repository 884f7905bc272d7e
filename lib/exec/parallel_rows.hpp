#pragma once

// Work on large RowSets that is linear in their size, spread over the workers.

#include "exec/workers.hpp"
#include "storage/storage.hpp"

#include <weft/detail/set_operation.hpp>

#include <cstdint>
#include <span>

namespace weft::detail {

// Whether the functions below could gain from workers, for a caller who has yet to get those.

[[nodiscard]] inline bool is_large(const Workers& workers, std::span<const Entity> handles) {
    return handles.size() >= (workers.shakes() ? 2 : tuning::light_items_per_task);
}

[[nodiscard]] inline bool is_large(const Workers& workers, const RowSet& a, const RowSet& b) {
    const std::size_t smaller = std::min(a.blocks().size_bytes(), b.blocks().size_bytes());
    return smaller >= (workers.shakes() ? 1 : tuning::bytes_per_thread);
}

/// The rows of those that are alive. `workers` may be null.
[[nodiscard]] RowSet find_rows(const Workers* workers, const Storage& storage,
                               std::span<const Entity> handles, MemoryPool& pool);

/// `workers` may be null.
[[nodiscard]] RowSet combine_rows(const Workers* workers, SetOperation operation, const RowSet& a,
                                  const RowSet& b, MemoryPool& pool);

} // namespace weft::detail
