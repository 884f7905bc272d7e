// Small work would be over before any worker woke, so its first piece waits for the second to
// start. But TBB never promises a second thread, and none comes while other callers fill the arena.
// So the wait has a limit, and after each wait in vain, twice as many of the next ones are skipped.
//
// The atomics here pair with nothing: ordering the pieces would hide their races from
// ThreadSanitizer.

#include "exec/shaker.hpp"

#include "exec/partitioner.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

namespace weft::detail {

namespace {

constexpr std::chrono::milliseconds longest_wait{5};
constexpr int most_skipped_waits = 255;

std::vector<Range> random_ranges(std::size_t rows, std::size_t most_cuts, std::uint64_t seed) {
    std::mt19937_64 random(seed);
    std::vector<std::size_t> cuts(most_cuts / 2 + random() % (most_cuts / 2));
    std::generate(cuts.begin(), cuts.end(), [&] { return 1 + random() % (rows - 1); });
    cuts.push_back(rows);
    std::sort(cuts.begin(), cuts.end());

    std::vector<Range> ranges;
    for (std::size_t begin = 0; const std::size_t end : cuts) {
        if (begin < end) {
            ranges.push_back({begin, end});
            begin = end;
        }
    }
    std::shuffle(ranges.begin(), ranges.end(), random);
    return ranges;
}

} // namespace

/// Returns how many pieces had started before this one.
std::size_t Shaker::start_together(std::atomic<std::size_t>& started) {
    constexpr auto unordered = std::memory_order_relaxed;
    if (const std::size_t earlier = started.fetch_add(1, unordered); earlier > 0) {
        return earlier;
    }
    if (const int skips = waits_to_skip_.load(unordered); skips > 0) {
        waits_to_skip_.store(skips - 1, unordered);
        return 0;
    }
    const auto is_alone = [&] { return started.load(unordered) < 2; };
    for (const Instant deadline = now() + longest_wait; is_alone() && now() < deadline;) {
        std::this_thread::yield();
    }
    const int last = latest_pause_.load(unordered);
    const int pause = is_alone() ? std::min(2 * last + 1, most_skipped_waits) : last / 2;
    latest_pause_.store(pause, unordered);
    waits_to_skip_.store(pause, unordered);
    return 0;
}

void Shaker::run_ranges(const Workers& workers, std::size_t rows,
                        FunctionRef<void(std::size_t, std::size_t)> body) {
    const std::size_t threads = workers.concurrency();
    const std::vector<Range> ranges = random_ranges(rows, 8 + 4 * threads, next_seed_++);
    if (threads == 1) {
        for (const auto [begin, end] : ranges) {
            body(begin, end);
        }
        return;
    }
    std::atomic<std::size_t> started = 0;
    workers.parallel_for(ranges.size(), [&](std::size_t i) {
        start_together(started);
        body(ranges[i].begin, ranges[i].end);
    });
}

void Shaker::run_jobs(const Workers& workers, std::size_t count,
                      FunctionRef<void(std::size_t)> job) noexcept {
    // A stride with no factor in common with the count meets each job once, and needs no memory.
    std::mt19937_64 random(next_seed_++);
    const std::size_t first = random() % count;
    std::size_t stride = 1 + random() % (count - 1);
    while (std::gcd(stride, count) != 1) {
        ++stride;
    }
    const auto run_nth = [&](std::size_t n) { job((first + n * stride) % count); };

    std::atomic<std::size_t> started = 0;
    if (const std::size_t threads = std::min(count, workers.concurrency()); threads > 1) {
        try {
            workers.parallel_for(threads, [&](std::size_t /*thread*/) {
                for (std::size_t n = 0; (n = start_together(started)) < count;) {
                    run_nth(n);
                }
            });
        } catch (...) { // TBB had no memory for its tasks, so this thread does the rest.
        }
    }
    for (std::size_t n = started; n < count; ++n) {
        run_nth(n);
    }
}

} // namespace weft::detail
