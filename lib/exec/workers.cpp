#include "exec/workers.hpp"

#include "exec/isolated_group.hpp"
#include "exec/rehearsal.hpp"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/partitioner.h>
#include <oneapi/tbb/task.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

namespace weft::detail {

namespace {

/// Runs `body` on this thread, in a task context that nobody else can cancel.
WEFT_NOINLINE void run_in_own_context(FunctionRef<void()> body) {
    FirstError error; // TBB would allocate to carry an exception.
    IsolatedGroup()->run_and_wait([&] { error.attempt(body); });
    error.rethrow();
}

/// For a thread that runs a task. It keeps its number while it stays in the arena, and mostly gets
/// the same one when it comes back.
std::size_t thread_number() {
    return static_cast<std::size_t>(tbb::this_task_arena::current_thread_index());
}

constinit thread_local std::size_t number_in_loop = 0;

} // namespace

struct Workers::Arena {
    explicit Arena(int count) : arena(count), threads(static_cast<std::size_t>(count)) {
        // TBB would do this at first use, with every other caller spinning meanwhile.
        if (count > 1) {
            arena.initialize();
        }
    }

    tbb::task_arena arena;
    std::size_t threads;
};

Workers::Workers(std::optional<int> threads, std::optional<std::uint64_t> shake_seed)
    : arena_(threads ? std::make_unique<Arena>(*threads) : nullptr), shaker_(shake_seed) {}

Workers::Workers() : nested_(true) {}

Workers::~Workers() = default;

const Workers& Workers::nested() {
    static const Workers workers;
    return workers;
}

std::size_t Workers::count_for(std::optional<int> threads) {
    return static_cast<std::size_t>(threads ? *threads : tbb::this_task_arena::max_concurrency());
}

std::size_t Workers::own_number() {
    return number_in_loop;
}

std::size_t Workers::concurrency() const {
    if (rehearsal != nullptr) {
        return rehearsal->workers();
    }
    return arena_ ? arena_->threads
                  : static_cast<std::size_t>(tbb::this_task_arena::max_concurrency());
}

void Workers::run_tasks(std::size_t count, Job job) const {
    if (rehearsal != nullptr) {
        return rehearsal->play(count, job);
    }
    // A context of its own, or an exception in some unrelated task of the caller's would cancel
    // these jobs in silence. It is made here, on the caller, to take the caller's rounding mode.
    tbb::task_group_context context(tbb::task_group_context::isolated,
                                    tbb::task_group_context::fp_settings);
    const auto run_range = [&](const tbb::blocked_range<std::size_t>& range) {
        for (std::size_t i = range.begin(); i < range.end(); ++i) {
            job(i);
        }
    };
    const auto run_all = [&] {
        tbb::parallel_for(tbb::blocked_range<std::size_t>(0, count), run_range,
                          tbb::simple_partitioner(), context);
    };
    if (nested_) {
        run_all();
    } else {
        ns_in_parallel_ += time_of([&] { enter(run_all); }).count();
    }
}

void Workers::enter(FunctionRef<void()> body) const {
    // Isolated, or this thread could take up an unrelated task while it waits, and that task could
    // ask for the claim that this thread holds. `execute` clears isolation, so it goes outside.
    const auto run_isolated = [&] { tbb::this_task_arena::isolate(body); };
    if (arena_) {
        arena_->arena.execute(run_isolated);
    } else {
        run_isolated();
    }
}

void Workers::isolate(FunctionRef<void()> body) {
    // A thread that TBB has never seen has no tasks to take, and would pay for an arena.
    static constinit thread_local bool is_known = false;
    if (!is_known) [[unlikely]] {
        is_known = tbb::this_task_arena::current_thread_index() != tbb::task_arena::not_initialized;
        if (!is_known) {
            return body();
        }
    }
    if (tbb::task::current_context() == nullptr) [[likely]] {
        tbb::this_task_arena::isolate(body);
    } else {
        tbb::this_task_arena::isolate([&] { run_in_own_context(body); });
    }
}

void Workers::share_out(std::size_t count, std::size_t threads,
                        FunctionRef<void(JobShares::Cursor&)> work) const {
    JobShares shares(count, threads, rehearsal);
    parallel_for(threads, [&](std::size_t task) {
        const ScopedValue number(number_in_loop, rehearsal != nullptr ? task : thread_number());
        JobShares::Cursor cursor = shares.join(number_in_loop);
        try {
            work(cursor);
        } catch (...) {
            shares.cancel();
            throw;
        }
    });
}

void Workers::parallel_for_nothrow(std::size_t count, std::size_t bytes, Job job) const noexcept {
    if (shaker_ && count > 1) {
        return shaker_->run_jobs(*this, count, job);
    }
    const std::size_t threads =
        count > 1 && bytes >= tuning::bytes_worth_workers
            ? std::min({count, bytes / tuning::bytes_per_worker, concurrency()})
            : 1;
    // A thread that starts does not stop while a job is left, and all have returned at the end.
    std::atomic<bool> has_started = false;
    if (threads > 1) {
        const std::size_t batch = divide_up(count, tuning::ranges_per_thread * threads);
        try {
            share_out(divide_up(count, batch), threads, [&](JobShares::Cursor& cursor) {
                has_started = true;
                while (const std::optional<std::size_t> n = cursor.take_or_steal()) {
                    for (std::size_t i = *n * batch; i < std::min((*n + 1) * batch, count); ++i) {
                        job(i);
                    }
                }
            });
        } catch (...) { // TBB had no memory for some of its tasks, or for any.
        }
    }
    if (!has_started) {
        for (std::size_t i = 0; i < count; ++i) {
            job(i);
        }
    }
}

void Workers::copy(std::byte* to, const std::byte* from, std::size_t bytes) const noexcept {
    if (bytes < tuning::bytes_per_copy && !shakes()) {
        std::copy_n(from, bytes, to);
        return;
    }
    const std::size_t piece_bytes = batch_size(bytes, tuning::bytes_per_copy);
    parallel_for_nothrow(divide_up(bytes, piece_bytes), bytes, [&](std::size_t piece) {
        const std::size_t offset = piece * piece_bytes;
        std::memcpy(to + offset, from + offset, std::min(piece_bytes, bytes - offset));
    });
}

} // namespace weft::detail
