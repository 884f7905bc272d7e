#include "exec/workers.hpp"

#include "exec/isolated_group.hpp"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/partitioner.h>
#include <oneapi/tbb/task.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

namespace weft::detail {

namespace {

/// Runs `body` on this thread, in a task context that nobody else can cancel.
void run_in_own_context(FunctionRef<void()> body) {
    FirstError error; // TBB would allocate to carry an exception.
    IsolatedGroup()->run_and_wait([&] { error.attempt(body); });
    error.rethrow();
}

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

std::size_t Workers::concurrency() const {
    return arena_ ? arena_->threads
                  : static_cast<std::size_t>(tbb::this_task_arena::max_concurrency());
}

void Workers::run_tasks(std::size_t count, Job job) const {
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
    if (tbb::this_task_arena::current_thread_index() == tbb::task_arena::not_initialized) {
        body();
    } else if (tbb::task::current_context() == nullptr) {
        tbb::this_task_arena::isolate(body);
    } else {
        tbb::this_task_arena::isolate([&] { run_in_own_context(body); });
    }
}

void Workers::parallel_for_nothrow(std::size_t count, std::size_t bytes, Job job) const noexcept {
    if (shaker_ && count > 1) {
        return shaker_->run_jobs(*this, count, job);
    }
    const std::size_t useful = std::min(count, bytes / tuning::bytes_per_thread);
    const std::size_t threads = useful > 1 ? std::min(useful, concurrency()) : 1;
    if (threads == 1) {
        for (std::size_t i = 0; i < count; ++i) {
            job(i);
        }
        return;
    }

    const std::size_t batch = divide_up(count, tuning::ranges_per_thread * threads);
    std::atomic<std::size_t> next = 0;
    const auto drain = [&](std::size_t /*thread*/) {
        for (std::size_t first = 0; (first = next.fetch_add(batch)) < count;) {
            for (std::size_t i = first; i < std::min(first + batch, count); ++i) {
                job(i);
            }
        }
    };
    try {
        parallel_for(threads, drain);
    } catch (...) {
        // TBB had no memory for its tasks. Whatever they did not take is still there to take.
        drain(0);
    }
}

void Workers::copy(std::byte* to, const std::byte* from, std::size_t bytes) const noexcept {
    const std::size_t piece_bytes = batch_size(bytes, tuning::bytes_per_thread);
    parallel_for_nothrow(divide_up(bytes, piece_bytes), bytes, [&](std::size_t piece) {
        const std::size_t offset = piece * piece_bytes;
        std::memcpy(to + offset, from + offset, std::min(piece_bytes, bytes - offset));
    });
}

} // namespace weft::detail
