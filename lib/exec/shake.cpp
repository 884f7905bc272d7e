#include "exec/shake.hpp"

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>
#include <utility>
#include <vector>

namespace weft::detail {

namespace {

/// TBB never promises a second thread, so the first waits for one only this long.
constexpr std::chrono::milliseconds longest_wait{5};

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
    // A small pass would be over before any worker woke, so the first range waits for the second.
    // The count pairs with nothing: ordering the two would hide their races from ThreadSanitizer.
    std::atomic<std::size_t> started = 0;
    workers.spread(ranges.size(), [&](std::size_t i) {
        started.fetch_add(1, std::memory_order_relaxed);
        const auto deadline = std::chrono::steady_clock::now() + longest_wait;
        while (started.load(std::memory_order_relaxed) < 2 &&
               std::chrono::steady_clock::now() < deadline) {
            std::this_thread::yield();
        }
        body(ranges[i]);
    });
}

} // namespace weft::detail
