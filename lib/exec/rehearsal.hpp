#pragma once

#include "support/utility.hpp"

#include <algorithm>

namespace weft::detail {

/// Estimates the time on more cores than there are. While Workers have one, they cut each loop for
/// its workers, and play those one after another on the calling thread.
class Rehearsal {
public:
    /// `fork` is what it costs to start and join one loop.
    Rehearsal(std::size_t workers, Nanoseconds fork) : workers_(workers), fork_(fork) {}

    [[nodiscard]] std::size_t workers() const { return workers_; }
    /// How much sooner the loops so far would have ended, side by side.
    [[nodiscard]] Nanoseconds saved() const { return saved_; }

    /// A loop takes the longer of its longest job and an equal share of its work.
    void play(std::size_t tasks, FunctionRef<void(std::size_t)> task) {
        const Instant start = job_start_ = now();
        longest_job_ = {};
        for (std::size_t i = 0; i < tasks; ++i) {
            task(i);
            end_job();
        }
        const Nanoseconds work = job_start_ - start;
        const auto sharers =
            static_cast<Nanoseconds::rep>(std::clamp<std::size_t>(tasks, 1, workers_));
        saved_ += work - std::max(work / sharers, longest_job_) - fork_;
    }

    /// For a task that takes several jobs.
    void end_job() {
        const Instant end = now();
        longest_job_ = std::max<Nanoseconds>(longest_job_, end - std::exchange(job_start_, end));
    }

private:
    std::size_t workers_;
    Nanoseconds fork_;
    Nanoseconds saved_{};
    Nanoseconds longest_job_{};
    Instant job_start_;
};

} // namespace weft::detail
