#pragma once

// The order in which `Hierarchy::propagate` visits entities. Sorting by depth costs more than most
// passes, so a world keeps the latest few orders. One is used again if no link has changed, and the
// same rows match and hold the same entities. After a structural call, that is checked by comparing
// handles, so the call has to keep no record of what it moved.

#include "exec/workers.hpp"
#include "storage/storage.hpp"

#include <array>
#include <memory>
#include <mutex>

namespace weft::detail {

/// Rows by their depth in the hierarchy, and in storage order within each level. Neighbours mostly
/// share a block and a parent, so those are kept as runs.
struct Levels {
    template <class T>
    struct Run {
        T value;
        std::size_t end; ///< In `indices`.
    };

    Levels(const Storage& storage, RowSet rows);

    [[nodiscard]] bool fits(const Workers& workers, const Storage& storage,
                            const RowSet& rows) const;
    [[nodiscard]] std::size_t bytes() const {
        return sizeof(Levels) + capacity_bytes(indices) + capacity_bytes(blocks) +
               capacity_bytes(parents) + capacity_bytes(ends) + capacity_bytes(handles) +
               capacity_bytes(first_handles);
    }

    Buffer<std::uint16_t> indices; ///< Of each row, in its block.
    std::vector<Run<Location>> blocks;
    std::vector<Run<Entity>> parents;
    std::vector<std::uint32_t> ends; ///< Of each level.

    // What it was made from.
    std::uint64_t hierarchy_version;
    RowSet matches;
    Buffer<Entity> handles;
    std::vector<std::size_t> first_handles; ///< For each block of `matches`.
    /// The latest version of the storage in which the rows held these handles.
    mutable std::atomic<std::uint64_t> checked_version;
};

/// For any thread that keeps rows from moving.
class LevelCache {
public:
    [[nodiscard]] std::shared_ptr<const Levels> levels_of(const Workers& workers,
                                                          const Storage& storage, RowSet rows);

    /// For a structural call.
    void clear() noexcept { kept_ = {}; }

    [[nodiscard]] std::size_t bytes();

private:
    using Kept = std::array<std::shared_ptr<const Levels>, 4>;

    SharedFactory<Levels, const Storage&, RowSet> make_;
    std::mutex mutex_;
    Kept kept_; ///< The latest first.
};

} // namespace weft::detail
