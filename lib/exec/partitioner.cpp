#include "exec/partitioner.hpp"

#include <algorithm>
#include <bit>
#include <chrono>

namespace weft::detail {

namespace {

constexpr auto relaxed = std::memory_order_relaxed;

std::size_t rows_in(double ns, double ns_per_row) {
    return static_cast<std::size_t>(ns / ns_per_row) + 1;
}

} // namespace

double AdaptivePartitioner::ns_since(Instant start) const {
    return std::max(static_cast<double>(Nanoseconds(clock() - start).count()), 1.0);
}

double AdaptivePartitioner::time_ns(Body body, const RangeSequence& ranges) const {
    const Instant start = clock();
    body(ranges);
    return ns_since(start);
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
    const auto work = [&](JobShares::Cursor& cursor) {
        while (const std::optional<std::size_t> job = cursor.take_or_steal()) {
            const std::size_t begin = (skipped + *job) * grain;
            const Range first{std::max(begin, rest.begin), std::min(begin + grain, rest.end)};
            spent += static_cast<std::uint64_t>(time_ns(body, {first, grain, rest.end, cursor}));
        }
    };
    const std::size_t jobs = divide_up(rest.end, grain) - skipped;
    workers.share_out(jobs, std::min(jobs, workers.concurrency()), work);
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
        const double took = time_ns(body, RangeSequence(step));
        spent += took;
        if (took >= tuning::ns_worth_timing) {
            ns_per_row = took / static_cast<double>(step.size());
        }
        step = {step.end, 4 * step.end};
    }
    return spent;
}

void AdaptivePartitioner::run_sequences(const Workers& workers, Estimate* estimate,
                                        std::size_t rows, Body body) {
    if (rows == 0) {
        return;
    }
    if (shaker_ && rows > 1) {
        return shaker_->run_ranges(workers, rows, [&](std::size_t begin, std::size_t end) {
            body(RangeSequence({begin, end}));
        });
    }
    const RangeSequence whole({0, rows});
    if (estimate != nullptr && rows <= estimate->short_rows.load(relaxed)) {
        const ShortRun run(*this, estimate);
        body(whole);
        return run.finish(rows);
    }
    const bool is_trusted =
        estimate != nullptr && estimate->distrusted_runs_left.load(relaxed) == 0;
    const double ns =
        rows == 1 || workers.concurrency() == 1
            ? time_ns(body, whole)
            : run_timed(workers, rows, is_trusted ? estimate->ns_per_row.load(relaxed) : 0, body);
    if (estimate != nullptr && !shaker_) {
        learn(*estimate, rows, ns);
    }
}

void AdaptivePartitioner::learn(Estimate& estimate, std::size_t rows, double ns) {
    const double known = estimate.ns_per_row.load(relaxed);
    const double measured = ns / static_cast<double>(rows);
    const bool has_jumped = known > 0 && measured > 16 * known && ns >= tuning::ns_worth_workers;
    const int distrusted = has_jumped
                               ? tuning::untimed_runs
                               : std::max(estimate.distrusted_runs_left.load(relaxed) - 1, 0);
    const unsigned runs = estimate.timed_runs.load(relaxed);
    const auto unevenness = static_cast<int>(runs % 4);
    estimate.timed_runs.store(runs + 1, relaxed);
    estimate.ns_per_row.store(static_cast<float>(measured), relaxed);
    estimate.distrusted_runs_left.store(distrusted, relaxed);
    estimate.short_rows.store(distrusted > 0 ? 0 : rows_in(tuning::ns_worth_timing, measured) - 1,
                              relaxed);
    estimate.untimed_runs_left.store(tuning::untimed_runs - unevenness, relaxed);
}

} // namespace weft::detail
