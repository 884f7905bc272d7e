#include "exec/shake.hpp"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <random>
#include <thread>
#include <utility>
#include <vector>

namespace weft::detail {

namespace {

/// TBB never promises a second thread, so the first waits for one only this long.
constexpr std::chrono::milliseconds longest_wait{5};

/// Small work would be over before any worker woke, so the first piece waits for the second.
/// Returns how many pieces had started before this one.
std::size_t start_together(std::atomic<std::size_t>& started, bool has_company) {
    // Pairs with nothing: ordering the pieces would hide their races from ThreadSanitizer.
    const std::size_t earlier = started.fetch_add(1, std::memory_order_relaxed);
    const auto deadline = std::chrono::steady_clock::now() + longest_wait;
    while (has_company && started.load(std::memory_order_relaxed) < 2 &&
           std::chrono::steady_clock::now() < deadline) {
        std::this_thread::yield();
    }
    return earlier;
}

std::vector<Range> random_ranges(std::size_t rows, std::size_t most_cuts, std::uint64_t seed) {
    std::mt19937_64 random(seed);
    std::vector<std::size_t> cuts(most_cuts / 2 + random() % (most_cuts / 2));
    std::generate(cuts.begin(), cuts.end(), [&] { return 1 + random() % (rows - 1); });
    cuts.push_back(rows);
    std::sort(cuts.begin(), cuts.end());

    std::vector<Range> ranges;
    for (std::size_t begin = 0; const std::size_t end : cuts) {
        if (begin < end) {
            ranges.push_back({std::exchange(begin, end), end});
        }
    }
    std::shuffle(ranges.begin(), ranges.end(), random);
    return ranges;
}

} // namespace

void shake(const Workers& workers, std::size_t rows, std::uint64_t seed, Pacer::Body body) {
    const std::size_t threads = workers.concurrency();
    const std::vector<Range> ranges = random_ranges(rows, 8 + 4 * threads, seed);
    if (threads == 1) {
        std::for_each(ranges.begin(), ranges.end(), body);
        return;
    }
    std::atomic<std::size_t> started = 0;
    workers.spread(ranges.size(), [&](std::size_t i) {
        start_together(started, true);
        body(ranges[i]);
    });
}

void shake_jobs(const Workers& workers, std::size_t count, std::uint64_t seed,
                Workers::Job job) noexcept {
    // A stride with no factor in common with the count meets each job once, and needs no memory.
    std::mt19937_64 random(seed);
    const std::size_t first = random() % count;
    std::size_t stride = 1 + random() % (count - 1);
    while (std::gcd(stride, count) != 1) {
        ++stride;
    }

    std::atomic<std::size_t> started = 0;
    const auto drain = [&](bool has_company) {
        for (std::size_t n = 0; (n = start_together(started, has_company)) < count;) {
            job((first + n * stride) % count);
        }
    };
    if (const std::size_t threads = std::min(count, workers.concurrency()); threads > 1) {
        try {
            workers.spread(threads, [&](std::size_t /*thread*/) { drain(true); });
        } catch (...) { // TBB had no memory for its tasks, so this thread does the rest.
        }
    }
    drain(false);
}

} // namespace weft::detail
