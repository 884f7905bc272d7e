#pragma once

// Two branches of history can issue one handle to different entities. So each snapshot stamps the
// living entities that no earlier one has seen with a number of its own, and a restore brings the
// stamps back. A handle is then the same entity on both sides only if it has the same stamp.

#include "storage/entity_index.hpp"

#include <vector>

namespace weft::detail {

struct Birth {
    Generation generation{};
    std::uint32_t snapshot = 0;

    friend bool operator==(Birth, Birth) = default;
};

/// For copying calls and structural ones.
class Lineage {
public:
    /// Stamps the new entities, and returns all stamps by slot.
    const std::vector<Birth>& stamp(std::span<const IndexEntry> entries) {
        births.resize(entries.size());
        ++snapshots_;
        for (std::size_t slot = 0; slot < entries.size(); ++slot) {
            if (entries[slot].location.table != TableId::none &&
                entries[slot].generation != births[slot].generation) {
                births[slot] = {entries[slot].generation, snapshots_};
            }
        }
        return births;
    }

    std::vector<Birth> births;

private:
    std::uint32_t snapshots_ = 0;
};

/// The entities of a world that are still there after a restore. By default there are none.
struct Survivors {
    /// Where a living entity will be, or null.
    [[nodiscard]] const Location* find(Entity entity) const {
        const std::size_t slot = index(slot_of(entity));
        const bool is_same =
            births_then.empty() || (slot < births_now.size() && slot < births_then.size() &&
                                    births_now[slot] == births_then[slot]);
        return is_same ? locate(entries_then, entity) : nullptr;
    }

    std::span<const IndexEntry> entries_then;
    std::span<const Birth> births_then; ///< Empty if nobody cared when the snapshot was taken.
    std::span<const Birth> births_now;
};

} // namespace weft::detail
