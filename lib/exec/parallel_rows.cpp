#include "exec/parallel_rows.hpp"

#include "storage/row_merge.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace weft::detail {

namespace {

/// The part of `all` that one of `jobs` takes.
template <class T>
std::span<T> slice_for(std::size_t job, std::size_t jobs, std::span<T> all) {
    const Range range = part_of(all.size(), job, jobs);
    return all.subspan(range.begin, range.size());
}

RowSet find_in_bitmaps(const Workers& workers, const Storage& storage,
                       std::span<const Entity> handles, std::size_t jobs, MemoryPool& pool) {
    return mark_rows(&workers, storage, jobs, handles.size() * cache_line, pool,
                     [&](std::size_t job, WorldBitmap bitmap) {
                         for (const Entity entity : slice_for(job, jobs, handles)) {
                             if (const Location* const at = storage.entities.find(entity)) {
                                 bitmap.add(*at);
                             }
                         }
                     });
}

/// Both lists are cut at the same places. Each job counts the blocks that it will make, so that it
/// knows where they go, and then makes them.
template <class Combine>
RowSet merge_in_parallel(const Workers& workers, std::span<const RowBlock> a,
                         std::span<const RowBlock> b, Combine combine, MemoryPool& pool) {
    const std::size_t jobs = std::min(a.size(), 4 * workers.concurrency());
    const auto walk = [&](std::size_t job, auto both, auto keep) {
        const auto start_in_b = [&](std::size_t n) {
            if (n == 0 || n == jobs) {
                return n == 0 ? b.begin() : b.end();
            }
            return std::ranges::lower_bound(b, slice_for(n, jobs, a)[0].first, {},
                                            &RowBlock::first);
        };
        walk_merge(slice_for(job, jobs, a), {start_in_b(job), start_in_b(job + 1)}, combine, both,
                   keep);
    };
    const std::size_t bytes = a.size_bytes() + b.size_bytes();

    PoolVector<std::size_t> starts(jobs + 1, 0, pool);
    workers.parallel_for_nothrow(jobs, bytes, [&](std::size_t job) {
        std::size_t count = 0;
        walk(
            job, [&](const RowBlock& /*x*/, const RowBlock& /*y*/) { ++count; },
            [&](std::span<const RowBlock> kept) { count += kept.size(); });
        starts[job + 1] = count;
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    RowBlocks merged(starts.back(), pool);
    workers.parallel_for_nothrow(jobs, bytes, [&](std::size_t job) {
        RowBlock* to = merged.data() + starts[job];
        walk(
            job,
            [&](const RowBlock& x, const RowBlock& y) {
                *to = x;
                to++->combine(y, combine);
            },
            [&](std::span<const RowBlock> kept) { to = std::ranges::copy(kept, to).out; });
    });
    return RowSet(std::move(merged));
}

} // namespace

RowSet mark_rows(const Workers* workers, const Storage& storage, std::size_t jobs,
                 std::size_t bytes, MemoryPool& pool,
                 FunctionRef<void(std::size_t, WorldBitmap)> mark) {
    PoolVector<std::size_t> first_words(pool);
    first_words.reserve(storage.tables.size());
    RowBlocks blocks(pool);
    blocks.reserve(storage.entities.size() / block_rows + storage.tables.size());
    for (const Table* table : storage.tables.all()) {
        first_words.push_back(blocks.size() * RowBlock::word_count);
        for (Row row{}; row < table->end(); row = row + block_rows) {
            blocks.push_back({.first = {table->id(), row}});
        }
    }

    const std::size_t words = blocks.size() * RowBlock::word_count;
    PoolVector<PoolVector<std::uint64_t>> bitmaps(pool);
    bitmaps.reserve(jobs);
    for (std::size_t job = 0; job < jobs; ++job) {
        bitmaps.emplace_back(words, pool);
    }
    run_jobs(workers, jobs, bytes, [&](std::size_t job) {
        std::ranges::fill(bitmaps[job], 0);
        mark(job, {bitmaps[job].data(), first_words.data()});
    });
    run_jobs(workers, blocks.size(), blocks.size() * (jobs + 1) * sizeof(RowBlock),
             [&](std::size_t i) {
                 auto& united = blocks[i].words;
                 for (const PoolVector<std::uint64_t>& bitmap : bitmaps) {
                     std::transform(united.begin(), united.end(), &bitmap[i * RowBlock::word_count],
                                    united.begin(), std::bit_or{});
                 }
                 blocks[i].recount();
             });
    return RowSet(std::move(blocks));
}

RowSet find_rows(const Workers* workers, const Storage& storage, std::span<const Entity> handles,
                 MemoryPool& pool) {
    if (workers == nullptr || !is_large(*workers, handles)) {
        return storage.rows_of(handles);
    }
    if (workers->shakes()) {
        return find_in_bitmaps(*workers, storage, handles, 2, pool);
    }
    // A bitmap costs a job about as much for each block as this many handles do.
    constexpr std::size_t handles_per_block = 16;
    const std::size_t blocks = storage.entities.size() / block_rows + storage.tables.size() + 1;
    const std::size_t jobs = std::min({handles.size() / (handles_per_block * blocks),
                                       workers->jobs_for(handles.size()), workers->concurrency()});
    return jobs > 0 ? find_in_bitmaps(*workers, storage, handles, jobs, pool)
                    : storage.rows_of(handles);
}

RowSet combine_rows(const Workers* workers, SetOperation operation, const RowSet& a,
                    const RowSet& b, MemoryPool& pool) {
    const bool is_parallel = workers != nullptr && is_large(*workers, a, b) &&
                             (workers->shakes() || workers->concurrency() > 1);
    const auto merge_with = [&](auto combine) {
        return merge_in_parallel(*workers, a.blocks(), b.blocks(), combine, pool);
    };
    if (operation == SetOperation::unite) {
        return is_parallel ? merge_with(std::bit_or<std::uint64_t>{}) : a | b;
    }
    if (operation == SetOperation::intersect) {
        return is_parallel ? merge_with(std::bit_and<std::uint64_t>{}) : a & b;
    }
    return is_parallel ? merge_with(BitAndNot{}) : a - b;
}

} // namespace weft::detail
