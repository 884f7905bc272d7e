#include "exec/partitioner.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>
#include <numeric>
#include <random>
#include <thread>
#include <utility>
#include <vector>

namespace weft::detail {

namespace {

constexpr auto relaxed = std::memory_order_relaxed;

std::size_t rows_in(double ns, double ns_per_row) {
    return static_cast<std::size_t>(ns / ns_per_row) + 1;
}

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

double AdaptivePartitioner::time_ns(Body body, Range range) const {
    const Instant start = clock();
    body(range);
    return std::max(static_cast<double>(Nanoseconds(clock() - start).count()), 1.0);
}

/// Returns the sum of the ranges' times, which unlike the time on the wall does not depend on how
/// many workers came.
double AdaptivePartitioner::run_in_parallel(const Workers& workers, Range rest, double ns_per_row,
                                            Body body) const {
    std::size_t grain = std::max(rows_in(2 * tuning::ns_worth_timing, ns_per_row),
                                 rest.size() / (tuning::ranges_per_thread * workers.concurrency()));
    // Cut at whole blocks or words where the ranges are long enough: vector loops stay aligned,
    // and workers share no bitmap word.
    grain = round_up(grain, std::min(std::bit_floor(divide_up(grain, 4)), block_rows));
    const std::size_t skipped = rest.begin / grain;

    std::atomic<std::uint64_t> spent = 0;
    workers.parallel_for(divide_up(rest.end, grain) - skipped, [&](std::size_t i) {
        const std::size_t begin = (skipped + i) * grain;
        const Range range{std::max(begin, rest.begin), std::min(begin + grain, rest.end)};
        spent += static_cast<std::uint64_t>(time_ns(body, range));
    });
    return static_cast<double>(spent);
}

/// Runs inline in growing steps until the rest looks worth the workers. Returns the total time.
double AdaptivePartitioner::run_timed(const Workers& workers, std::size_t rows, double ns_per_row,
                                      Body body) const {
    double spent = 0;
    Range step{0,
               ns_per_row > 0 ? std::bit_floor(rows_in(tuning::ns_worth_timing, ns_per_row)) : 1};
    while (step.begin < rows) {
        const Range rest{step.begin, rows};
        if (ns_per_row * static_cast<double>(rest.size()) >= tuning::ns_worth_workers) {
            return spent + run_in_parallel(workers, rest, ns_per_row, body);
        }
        step.end = std::min(step.end, rows);
        const double took = time_ns(body, step);
        spent += took;
        if (took >= tuning::ns_worth_timing) {
            ns_per_row = took / static_cast<double>(step.size());
        }
        step = {step.end, 4 * step.end};
    }
    return spent;
}

void AdaptivePartitioner::run(const Workers& workers, Estimate* estimate, std::size_t rows,
                              Body body) {
    if (rows == 0) {
        return;
    }
    if (shakes_ && rows > 1) {
        return shake(workers, rows, next_seed_++, body);
    }
    const double known = estimate != nullptr ? estimate->ns_per_row.load(relaxed) : 0;
    if (known > 0 && known * static_cast<double>(rows) < tuning::ns_worth_timing) {
        if (const int left = estimate->untimed_runs_left.load(relaxed); left > 0) {
            estimate->untimed_runs_left.store(left - 1, relaxed);
            return body({0, rows});
        }
    }
    if (rows == 1 || workers.concurrency() == 1) {
        return body({0, rows});
    }

    int distrusted = estimate != nullptr ? estimate->distrusted_runs_left.load(relaxed) : 0;
    const double ns = run_timed(workers, rows, distrusted > 0 ? 0 : known, body);
    if (estimate != nullptr) {
        const double measured = ns / static_cast<double>(rows);
        const bool has_jumped =
            known > 0 && measured > 16 * known && ns >= tuning::ns_worth_workers;
        distrusted = has_jumped ? tuning::untimed_runs : std::max(distrusted - 1, 0);
        const auto unevenness = static_cast<int>(estimate->timed_runs.fetch_add(1, relaxed) % 4);
        estimate->ns_per_row.store(static_cast<float>(measured), relaxed);
        estimate->distrusted_runs_left.store(distrusted, relaxed);
        estimate->untimed_runs_left.store(distrusted > 0 ? 0 : tuning::untimed_runs - unevenness,
                                          relaxed);
    }
}

AdaptivePartitioner::Estimate* AdaptivePartitioner::estimate_for(Closure closure) {
    // Functions of one signature share a kernel, and differ in the pointer that is its object.
    const void* identity = closure.kernel;
    if (closure.kernel->calls_pointer) {
        std::memcpy(&identity, closure.object, sizeof identity);
    }
    const auto key = reinterpret_cast<std::uintptr_t>(identity);
    constexpr std::size_t probes = 16;
    for (std::size_t i = 0; i < probes; ++i) {
        Estimate& estimate = estimates_[(hash_address(identity) + i) % estimates_.size()];
        std::uintptr_t owner = estimate.owner.load(relaxed);
        if (owner == key || (owner == 0 && estimate.owner.compare_exchange_strong(owner, key))) {
            return &estimate;
        }
    }
    return nullptr;
}

void shake(const Workers& workers, std::size_t rows, std::uint64_t seed,
           AdaptivePartitioner::Body body) {
    const std::size_t threads = workers.concurrency();
    const std::vector<Range> ranges = random_ranges(rows, 8 + 4 * threads, seed);
    if (threads == 1) {
        std::for_each(ranges.begin(), ranges.end(), body);
        return;
    }
    std::atomic<std::size_t> started = 0;
    workers.parallel_for(ranges.size(), [&](std::size_t i) {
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
            workers.parallel_for(threads, [&](std::size_t /*thread*/) { drain(true); });
        } catch (...) { // TBB had no memory for its tasks, so this thread does the rest.
        }
    }
    drain(false);
}

} // namespace weft::detail
