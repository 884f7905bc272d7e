#include "links/levels.hpp"

#include "exec/counting_sort.hpp"

#include <algorithm>
#include <atomic>

namespace weft::detail {

namespace {

template <class T>
void extend(std::vector<Levels::Run<T>>& runs, T value) {
    if (runs.empty() || runs.back().value != value) {
        runs.push_back({value, runs.empty() ? 0 : runs.back().end});
    }
    ++runs.back().end;
}

/// The number of ancestors of each entity.
std::vector<std::uint32_t> depths_of(const LinkTable& hierarchy, std::span<const Entity> entities) {
    const LinkLists& parents = hierarchy.directory().from;
    std::vector<std::uint32_t> known(hierarchy.graph().from.list_count()); // By list; 0 if unknown.
    std::vector<std::uint32_t*> path;
    std::vector<std::uint32_t> depths;
    depths.reserve(entities.size());
    for (const Entity entity : entities) {
        std::uint32_t depth = 0;
        for (const LinkList* list = parents.list_of(slot_of(entity));
             list != nullptr && list->size > 0;
             list = parents.list_of(parents.others[list->begin])) {
            std::uint32_t& own = known[static_cast<std::size_t>(list - parents.lists)];
            if (own > 0) {
                depth = own;
                break;
            }
            path.push_back(&own);
        }
        for (; !path.empty(); path.pop_back()) {
            *path.back() = ++depth;
        }
        depths.push_back(depth);
    }
    return depths;
}

} // namespace

Levels::Levels(const Storage& storage, RowSet rows)
    : indices(rows.size()), hierarchy_version(storage.links.hierarchy().version()),
      matches(std::move(rows)), handles(matches.size()), checked_version(storage.version) {
    first_handles.reserve(matches.blocks().size());
    for (std::size_t first = 0; const RowBlock& block : matches.blocks()) {
        first_handles.push_back(first);
        storage.copy_handles(block, &handles[first]);
        first += block.count;
    }
    const LinkTable& hierarchy = storage.links.hierarchy();
    const std::vector<std::uint32_t> depths = depths_of(hierarchy, handles);
    ends.resize(depths.empty() ? 0 : std::size_t{std::ranges::max(depths)} + 1);

    struct Item {
        Location at;
        Entity parent;
    };
    Buffer<Item> sorted(handles.size());
    CountingSort(ends).sort(nullptr, 0, [&](std::size_t /*part*/, auto take) {
        for (std::size_t i = 0; const RowBlock& block : matches.blocks()) {
            block.for_each([&](Row row) {
                take(depths[i], [&](std::size_t place) {
                    sorted[place] = {{block.first.table, row}, hierarchy.target_of(handles[i])};
                });
                ++i;
            });
        }
    });
    for (std::size_t i = 0; i < sorted.size(); ++i) {
        indices[i] = static_cast<std::uint16_t>(index(sorted[i].at.row) % block_rows);
        extend(blocks, RowBlock::start_for(sorted[i].at));
        extend(parents, sorted[i].parent);
    }
}

bool Levels::fits(const Workers& workers, const Storage& storage, const RowSet& rows) const {
    if (hierarchy_version != storage.links.hierarchy().version() || matches != rows) {
        return false;
    }
    if (checked_version == storage.version) {
        return true;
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
    if (!differs) {
        checked_version = storage.version;
    }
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
        fitting != candidates.end() ? *fitting : make_(storage, std::move(rows));

    const std::lock_guard lock(mutex_);
    Kept next{levels};
    std::size_t count = 1;
    for (const std::shared_ptr<const Levels>& kept : kept_) {
        if (kept != nullptr && kept != levels &&
            kept->hierarchy_version == levels->hierarchy_version && count < next.size()) {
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
