#pragma once

// Which real handle each provisional one became.
//
// A *turn* ends with each `insert_all` that the program calls itself, and with each `run` of a
// schedule that is not local, if it has created entities. The map keeps the commits of the turn
// that is under way, and those of the turn before. So however many commits Weft makes, a handle
// lasts through the turn that follows its own.

#include "storage/entity_index.hpp"
#include "storage/table.hpp"

#include <vector>

namespace weft::detail {

/// For a commit: the staged entities from `serial` on get the new handles from `number` on.
struct SerialRange {
    Serial serial;
    std::size_t count;
    std::size_t number;
    Location first; ///< Where they arrive; they may not stay there.
};

/// The range that has this handle, among ranges in order of serial; or null.
template <class Range>
const Range* find_range(std::span<const Range> ranges, Entity handle) {
    const Serial serial = serial_of(handle);
    const auto range = std::partition_point(
        ranges.begin(), ranges.end(), [&](const Range& r) { return r.serial + r.count <= serial; });
    return is_provisional(handle) && range != ranges.end() && range->serial <= serial ? &*range
                                                                                      : nullptr;
}

/// Structural calls change it, and any thread that has a claim or is in a glance may read it.
class ProvisionalMap {
public:
    /// Throws if there is no memory for a `record` of these handles in so many ranges.
    void reserve(std::size_t ranges, const HandleRange& new_handles);

    /// Adds a commit, which a local frame may have made. `ranges` must be in order of serial.
    void record(std::span<const SerialRange> ranges, const HandleRange& new_handles, bool is_local,
                CopyBytes copy) noexcept;

    /// At the end of a commit. Local frames end no turn, unless they go on and on, since the map
    /// would otherwise grow without end.
    void end_overlong_turn() noexcept;

    /// Whether this turn or the one before has created entities.
    [[nodiscard]] bool is_recent() const { return recent_turns_ > 0; }

    [[nodiscard]] bool empty() const {
        return current_.entries.empty() && previous_.entries.empty();
    }

    void end_turn() noexcept;

    /// For a world that has been replaced: no handle before this serial means anything.
    void expire_before(Serial serial) noexcept { expired_before_ = foreign_before_ = serial; }

    /// Whether an expired handle is from before the world was replaced.
    [[nodiscard]] bool is_foreign(Entity provisional) const {
        return serial_of(provisional) < foreign_before_;
    }

    /// Null unless the map has it.
    [[nodiscard]] Entity find(Entity provisional) const noexcept;

    /// For a handle that the map does not have: whether it may have had it once.
    [[nodiscard]] bool has_expired(Entity provisional) const {
        return serial_of(provisional) < expired_before_;
    }

    void shrink() noexcept;
    [[nodiscard]] std::size_t bytes() const;

private:
    struct Entry {
        Serial serial;
        std::size_t count;
        std::size_t number;
        // The new handles of its commit.
        std::size_t first_recycled;
        std::size_t recycled;
        Entity first_fresh;
    };

    struct Turn {
        std::vector<Entry> entries; ///< In order of serial.
        Buffer<Entity> recycled;
    };

    Turn current_;
    Turn previous_;
    Serial expired_before_{};
    Serial foreign_before_{};
    int recent_turns_ = 0;
    std::size_t local_commits_ = 0; ///< In this turn.
    bool has_births_ = false;
};

/// What is wrong with a provisional handle that the map does not have, to follow "it".
std::string why_unusable(const ProvisionalMap& map, Entity provisional);

} // namespace weft::detail
