#pragma once

// Whether a pass is worth running in parallel depends on its closure far more than on its number of
// rows, so the partitioner measures, and remembers each closure's time per row. Results never
// depend on how the rows were split, so a wrong guess costs time and nothing else.
//
// One closure can stand for cheap and costly work in turn, as a std::function does. So runs that
// are too small to time are timed at uneven intervals, and an estimate that jumps is distrusted for
// a while.

#include "exec/workers.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <weft/detail/directory.hpp>

namespace weft::detail {

/// Adjoining ranges that one thread runs in a row. What they stage and send can share buffers,
/// since nothing comes between them in serial order. How many there are depends on the other
/// threads.
class RangeSequence {
public:
    explicit RangeSequence(Range only) : first_(only) {}
    /// It goes on in steps of `grain`, up to `end`, for as long as the cursor has the next job.
    RangeSequence(Range first, std::size_t grain, std::size_t end, JobShares::Cursor& cursor)
        : first_(first), grain_(grain), end_(end), cursor_(&cursor) {}

    [[nodiscard]] std::size_t begin() const { return first_.begin; }

    /// Call it once.
    template <class Visit>
    void for_each(Visit visit) const {
        for (Range range = first_;; range = {range.end, std::min(range.end + grain_, end_)}) {
            visit(range);
            if (cursor_ == nullptr || !cursor_->take()) {
                return;
            }
        }
    }

private:
    Range first_;
    std::size_t grain_ = 0;
    std::size_t end_ = 0;
    JobShares::Cursor* cursor_ = nullptr;
};

/// Splits passes into ranges, and runs those inline or on the workers.
class AdaptivePartitioner {
public:
    using Body = FunctionRef<void(const RangeSequence&)>;

    /// Passes race on these freely: they are hints, which order nothing, so all access is relaxed.
    struct Estimate {
        std::atomic<float> ns_per_row = 0; ///< 0 until measured.
        /// So many rows are known to be too little work to split. 0 while it is distrusted.
        std::atomic<std::size_t> short_rows = 0;
        std::atomic<int> untimed_runs_left = 0;
        std::atomic<int> distrusted_runs_left = 0;
        std::atomic<unsigned> timed_runs = 0;
    };

    /// With a seed, every pass is shaken instead.
    explicit AdaptivePartitioner(std::optional<std::uint64_t> shake_seed) : shaker_(shake_seed) {}

    /// Calls `body` with ranges that cover 0 to `rows` once, and rethrows what it throws. The
    /// estimate may be null.
    void run_sequences(const Workers& workers, Estimate* estimate, std::size_t rows, Body body);

    /// One run of all the rows at once, which must be at most the estimate's `short_rows`. Now and
    /// then it is timed, unless the estimate is null.
    class ShortRun {
    public:
        ShortRun(const AdaptivePartitioner& partitioner, Estimate* estimate)
            : partitioner_(&partitioner) {
            if (estimate == nullptr) [[unlikely]] {
                return;
            }
            const int left = estimate->untimed_runs_left.load(std::memory_order_relaxed);
            if (left > 0) [[likely]] {
                estimate->untimed_runs_left.store(left - 1, std::memory_order_relaxed);
            } else {
                timed_ = estimate;
                start_ = partitioner.clock();
            }
        }

        void finish(std::size_t rows) const {
            if (timed_ != nullptr) [[unlikely]] {
                learn(*timed_, rows, partitioner_->ns_since(start_));
            }
        }

    private:
        const AdaptivePartitioner* partitioner_;
        Estimate* timed_ = nullptr;
        Instant start_;
    };

    /// `run_sequences` for a body that keeps nothing from one range to the next.
    void run(const Workers& workers, Estimate* estimate, std::size_t rows,
             FunctionRef<void(Range)> body) {
        run_sequences(workers, estimate, rows,
                      [&](const RangeSequence& ranges) { ranges.for_each(body); });
    }

    Instant (*clock)() = &now; ///< Tests replace it.

private:
    static void learn(Estimate& estimate, std::size_t rows, double ns);
    [[nodiscard]] double ns_since(Instant start) const;
    [[nodiscard]] double time_ns(Body body, const RangeSequence& ranges) const;
    [[nodiscard]] double run_in_parallel(const Workers& workers, Range rest, double ns_per_row,
                                         Body body) const;
    [[nodiscard]] double run_timed(const Workers& workers, std::size_t rows, double ns_per_row,
                                   Body body) const;

    std::optional<Shaker> shaker_;
};

} // namespace weft::detail
