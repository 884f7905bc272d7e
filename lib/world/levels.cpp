#include "world/levels.hpp"

#include <algorithm>
#include <numeric>

namespace weft::detail {

Levels::Levels(const Storage& storage, RowSet rows)
    : items(rows.size()), forest_version(storage.forest.version()), matches(std::move(rows)),
      handles(matches.size()) {
    for (Entity* to = handles.data(); const RowBlock& block : matches.blocks()) {
        storage.copy_handles(block, to);
        to += block.count;
    }
    const std::vector<std::uint32_t> depths = storage.forest.depths(handles);
    for (const std::size_t depth : depths) {
        ends.resize(std::max(ends.size(), depth + 1));
        ++ends[depth];
    }
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::size_t{0});
    for (std::size_t i = 0; const RowBlock& block : matches.blocks()) {
        block.for_each([&](Row row) {
            items[ends[depths[i]]++] = {{block.first.table, row},
                                        storage.forest.parent(handles[i])};
            ++i;
        });
    }
}

bool Levels::fits(const Storage& storage, const RowSet& rows) const {
    if (forest_version != storage.forest.version() || matches != rows) {
        return false;
    }
    const Entity* known = handles.data();
    return std::ranges::all_of(rows.blocks(), [&](const RowBlock& block) {
        bool is_same = true;
        block.for_each_run([&](Row first, std::size_t count) {
            const Entity* const now = &storage.tables[block.first.table].entity(first);
            is_same &= std::memcmp(now, known, count * sizeof(Entity)) == 0;
            known += count;
        });
        return is_same;
    });
}

std::shared_ptr<const Levels> LevelCache::levels_of(const Storage& storage, RowSet rows) {
    const Kept candidates = [&] {
        const std::lock_guard lock(mutex_);
        return kept_;
    }();
    const auto fitting = std::ranges::find_if(
        candidates, [&](const auto& kept) { return kept != nullptr && kept->fits(storage, rows); });
    std::shared_ptr<const Levels> levels =
        fitting != candidates.end() ? *fitting : make_(Levels(storage, std::move(rows)));

    const std::lock_guard lock(mutex_);
    Kept next{levels};
    std::size_t count = 1;
    for (const std::shared_ptr<const Levels>& kept : kept_) {
        if (kept != nullptr && kept != levels && kept->forest_version == levels->forest_version &&
            count < next.size()) {
            next[count++] = kept;
        }
    }
    kept_ = std::move(next);
    return levels;
}

std::size_t LevelCache::bytes() {
    const std::lock_guard lock(mutex_);
    std::size_t total = 0;
    for (const std::shared_ptr<const Levels>& kept : kept_) {
        total += kept != nullptr ? kept->bytes() : 0;
    }
    return total;
}

} // namespace weft::detail
