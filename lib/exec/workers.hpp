#pragma once

// This room owns the threads: the way to TBB, the cutting of loops into jobs, and a world's lock.

#include "exec/job_shares.hpp"
#include "exec/shaker.hpp"
#include "exec/tuning.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace weft::detail {

/// The one way to TBB's scheduler. Any thread may use it, and several at once.
class Workers : NonCopyable {
public:
    using Job = FunctionRef<void(std::size_t)>;

    /// A private arena of that many threads, or else whichever arena the caller is in. With a seed,
    /// all work is shaken: spread however little there is, and run in random order.
    explicit Workers(std::optional<int> threads, std::optional<std::uint64_t> shake_seed = {});
    ~Workers();

    /// For a task that was spawned within `enter`. What it spreads stays in that isolated region,
    /// so that the thread which waits there can help.
    static const Workers& nested();

    /// For the benchmark. While it is set, only one thread may use any world.
    static inline constinit Rehearsal* rehearsal = nullptr;

    /// The calling thread's number among the workers of a loop in `share_out`, or else 0.
    [[nodiscard]] static std::size_t own_number();

    /// How many threads Workers that are made with this number will mostly have.
    [[nodiscard]] static std::size_t count_for(std::optional<int> threads);

    /// The most threads that a call from this thread can use.
    [[nodiscard]] std::size_t concurrency() const;

    [[nodiscard]] bool shakes() const { return shaker_.has_value(); }

    /// Runs jobs 0 to `count` - 1 in parallel. If one throws, the rest may be skipped, and this
    /// rethrows.
    void parallel_for(std::size_t count, Job job) const { (this->*parallel_for_)(count, job); }

    /// Deals out `count` jobs, and calls `work` on up to `threads` threads to take them. If one
    /// throws, the others get no more jobs, and this rethrows.
    void share_out(std::size_t count, std::size_t threads,
                   FunctionRef<void(JobShares::Cursor&)> work) const;

    /// Runs every job, whatever happens, for the part of a structural call that must not fail.
    /// `bytes` is roughly how much memory they touch in all; if that is little, they run inline.
    void parallel_for_nothrow(std::size_t count, std::size_t bytes, Job job) const noexcept;

    /// `parallel_for_nothrow` for many small jobs, which each touch about `row_bytes`.
    template <class RowJob>
    void for_each_row_nothrow(std::size_t count, std::size_t row_bytes, RowJob job) const noexcept {
        const std::size_t batch = batch_size(count, 1024);
        parallel_for_nothrow(divide_up(count, batch), count * row_bytes, [&](std::size_t n) {
            RowJob own = job; // Which no store of bytes can alias.
            for (std::size_t i = n * batch, end = std::min(count, i + batch); i < end; ++i) {
                own(i);
            }
        });
    }

    /// Into how many jobs to cut a loop that spends nanoseconds on each item, if each job has a
    /// cost of its own. At least one.
    [[nodiscard]] std::size_t jobs_for(std::size_t count) const {
        const std::size_t jobs = count / batch_size(count, tuning::light_items_per_task);
        return jobs > 1 ? std::min(jobs, 8 * concurrency()) : 1;
    }

    /// Runs `body` in the arena, isolated. If a private arena is full, another thread runs it.
    void enter(FunctionRef<void()> body) const;

    /// Runs `body` on this thread. If it waits for TBB tasks, it takes up none but its own, and
    /// those are not cancelled along with the caller's task group.
    static void isolate(FunctionRef<void()> body);

    /// How long callers have spent in `parallel_for`, in all. The benchmark takes the rest to be
    /// serial.
    [[nodiscard]] Nanoseconds time_in_parallel() const { return Nanoseconds(ns_in_parallel_); }

    /// A parallel memcpy.
    void copy(std::byte* to, const std::byte* from, std::size_t bytes) const noexcept;

private:
    struct Arena;

    Workers();

    void run_tasks(std::size_t count, Job job) const;

    /// How many of `count` items make one job. Under shaking, even a few make several jobs.
    [[nodiscard]] std::size_t batch_size(std::size_t count, std::size_t usual) const {
        return shakes() ? std::min(usual, count / 7 + 1) : usual;
    }

    std::unique_ptr<Arena> arena_;
    /// Points into the copy of Weft that built the world. A worker is still in a task's code just
    /// after its caller has returned, and a plug-in's copy may be unloaded by then.
    void (Workers::*parallel_for_)(std::size_t, Job) const = &Workers::run_tasks;
    bool nested_ = false;
    mutable std::optional<Shaker> shaker_;
    alignas(cache_line) mutable std::atomic<Nanoseconds::rep> ns_in_parallel_ = 0;
};

/// `Workers::parallel_for_nothrow`, or with null workers a plain loop on this thread.
template <class Job>
void run_jobs(const Workers* workers, std::size_t count, std::size_t bytes, Job job) noexcept {
    if (workers != nullptr) {
        return workers->parallel_for_nothrow(count, bytes, job);
    }
    for (std::size_t i = 0; i < count; ++i) {
        job(i);
    }
}

/// Many copies as one parallel job, so that neither small tables nor large ones stay serial.
class CopyList {
public:
    void add(std::byte* to, const std::byte* from, std::size_t bytes) {
        constexpr std::size_t piece = tuning::bytes_per_copy;
        for (std::size_t done = 0; done < bytes; done += piece) {
            pieces_.push_back({to + done, from + done, std::min(piece, bytes - done)});
        }
        bytes_ += bytes;
    }

    template <class Vector>
    void add_all(typename Vector::value_type* to, const Vector& from) {
        add(reinterpret_cast<std::byte*>(to), reinterpret_cast<const std::byte*>(from.data()),
            std::span(from).size_bytes());
    }

    [[nodiscard]] std::size_t bytes() const { return bytes_; }

    void run(const Workers& workers) const noexcept {
        // What fits in a core's own cache is copied before another core has woken.
        workers.parallel_for_nothrow(pieces_.size(), bytes_ / 4, [&](std::size_t i) {
            std::memcpy(pieces_[i].to, pieces_[i].from, pieces_[i].bytes);
        });
    }

private:
    struct Piece {
        std::byte* to;
        const std::byte* from;
        std::size_t bytes;
    };

    std::vector<Piece> pieces_;
    std::size_t bytes_ = 0;
};

} // namespace weft::detail
