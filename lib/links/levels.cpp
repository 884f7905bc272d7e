#include "links/levels.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

namespace weft::detail {

namespace {

template <class T>
void extend(std::vector<Levels::Run<T>>& runs, T value) {
    if (runs.empty() || runs.back().value != value) {
        runs.push_back({value, runs.empty() ? 0 : runs.back().end});
    }
    ++runs.back().end;
}

} // namespace

Levels::Levels(const Storage& storage, RowSet rows)
    : indices(rows.size()), forest_version(storage.forest.version()), matches(std::move(rows)),
      handles(matches.size()) {
    first_handles.reserve(matches.blocks().size());
    for (std::size_t first = 0; const RowBlock& block : matches.blocks()) {
        first_handles.push_back(first);
        storage.copy_handles(block, &handles[first]);
        first += block.count;
    }
    const std::vector<std::uint32_t> depths = storage.forest.depths(handles);
    for (const std::size_t depth : depths) {
        ends.resize(std::max(ends.size(), depth + 1));
        ++ends[depth];
    }
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::size_t{0});

    struct Item {
        Location at;
        Entity parent;
    };
    Buffer<Item> sorted(handles.size());
    for (std::size_t i = 0; const RowBlock& block : matches.blocks()) {
        block.for_each([&](Row row) {
            sorted[ends[depths[i]]++] = {{block.first.table, row},
                                         storage.forest.parent(handles[i])};
            ++i;
        });
    }
    for (std::size_t i = 0; i < sorted.size(); ++i) {
        indices[i] = static_cast<std::uint16_t>(index(sorted[i].at.row) % block_rows);
        extend(blocks, RowBlock::start_for(sorted[i].at));
        extend(parents, sorted[i].parent);
    }
}

bool Levels::fits(const Workers& workers, const Storage& storage, const RowSet& rows) const {
    if (forest_version != storage.forest.version() || matches != rows) {
        return false;
    }
    std::atomic<bool> differs = false;
    const std::size_t bytes = 2 * std::span(handles).size_bytes();
    workers.parallel_for_nothrow(first_handles.size(), bytes, [&](std::size_t n) {
        const RowBlock& block = rows.blocks()[n];
        const Entity* known = &handles[first_handles[n]];
        block.for_each_run([&](Row first, std::size_t count) {
            const Entity* const now = &storage.tables[block.first.table].entity(first);
            if (std::memcmp(now, known, count * sizeof(Entity)) != 0) {
                differs = true;
            }
            known += count;
        });
    });
    return !differs;
}

std::shared_ptr<const Levels> LevelCache::levels_of(const Workers& workers, const Storage& storage,
                                                    RowSet rows) {
    const Kept candidates = [&] {
        const std::lock_guard lock(mutex_);
        return kept_;
    }();
    const auto fitting = std::ranges::find_if(candidates, [&](const auto& kept) {
        return kept != nullptr && kept->fits(workers, storage, rows);
    });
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
