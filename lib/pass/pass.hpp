#pragma once

// This room runs the user's closures. It owns a world's PlanCache.
//
// A Pass is one run of a closure: for `iterate`, queries, systems, jobs, fused groups, views,
// hooks, the hierarchy and bulk creation. It goes through these stages:
//
// 1. The constructor finds or makes the closure's PassPlan.
// 2. Somebody claims the plan's Access: a ClaimedPass, or the frame or structural call that the
//    pass is part of.
// 3. `match` lists the rows, after `filter` if there are filters, and records what will be written.
// 4. `run` cuts the rows into ranges. Each range runs with its thread marked as being in this
//    closure, and with what it stages and sends diverted to the pass's own PassCommands.
// 5. `deliver` hands on what was sent, and the owner posts what was staged. If the pass is
//    destroyed before then, both are dropped.
//
// A short pass over whole tables skips stages 3 and 4 for one loop: see plain_pass.hpp.
// A schedule keeps its passes, and repeats stages 3 to 5 in each frame.

#include "pass/chunk_runner.hpp"
#include "world/guards.hpp"

#include <memory>

namespace weft::detail {

/// Gets the time that a pass's closure takes, from each thread that runs it.
class PassTimer {
public:
    virtual void add(Instant start, Nanoseconds spent) const = 0;

protected:
    ~PassTimer() = default;
};

/// What a pass is part of.
struct PassContext {
    const Workers* workers = nullptr;      ///< Null for the world's own.
    const char* structural_call = nullptr; ///< Null in an ordinary pass or a frame.
    const PassTimer* timer = nullptr;

    template <class Body>
    void timed(Body body) const {
        const Instant start = timer != nullptr ? now() : Instant{};
        body();
        if (timer != nullptr) {
            timer->add(start, now() - start);
        }
    }
};

/// Runs `body` with the thread marked as being in a closure, and with what it stages diverted. The
/// body is isolated: if the closure waited for tasks of its own, an unrelated task could otherwise
/// run on this thread, and count as part of the closure.
template <class Body>
void run_as_closure(ThreadState& thread, CallbackContext callback, Destination destination,
                    const Body& body) {
    const CallbackScope scope(thread, callback);
    const StagingScope staging(thread, destination);
    try {
        Workers::isolate(body);
    } catch (const Error& error) {
        rethrow_in(error, callback.step);
    }
}

class Pass : NonCopyable {
public:
    /// The query may be null, and must outlive the pass. `shared` is for one of several closures
    /// that visit the same entities under one claim: it is then the Access of them all, and the
    /// pass has a plan of its own. Throws as the constructor of a PassPlan does.
    Pass(Core& core, Closure closure, Threading threading, const QueryDescription* query = nullptr,
         const Access* shared = nullptr);

    [[nodiscard]] const BoundClosure& bound() const { return bound_; }
    [[nodiscard]] const Kernel& kernel() const { return bound_.kernel(); }
    [[nodiscard]] const PassPlan& plan() const { return *bound_.plan; }
    [[nodiscard]] const Access& access() const { return plan().access(); }
    [[nodiscard]] bool is_parallel() const { return bound_.threading == Threading::parallel; }
    [[nodiscard]] const MatchList& matches() const { return matches_; }
    [[nodiscard]] PassCommands& commands() { return commands_; }

    /// For the closures of a step, which must outlive the pass.
    void join_step(const StepScope& step) { bound_.step = &step; }

    /// Whether its closure, a filter or its order needs random numbers.
    [[nodiscard]] bool draws() const {
        return plan().takes_rng() || (is_sorted() && query_->sorter->draws());
    }
    /// Before a run: where its random numbers come from.
    void set_draws(const RngSource& source) { bound_.draws = source; }
    /// Under its claim, for a pass in no step: gives it new random numbers, if it needs any.
    void start_draws() {
        if (draws()) {
            set_draws(core_->draws.next_pass(core_->is_in_local_frame()));
        }
    }

    // Choosing the rows. A null set stands for all rows.

    /// Runs the query's filters. The result is good until the next call.
    [[nodiscard]] const RowSet* filter(const PassContext& context, const RowSet* within) {
        return query_ == nullptr || query_->filters.empty() ? within : run_filters(context, within);
    }
    /// The set must outlive the run.
    void match(const RowSet* within);

    /// In place of `match(within)` and then `run_matches()`. If the closure can stop early and its
    /// matches are costly to list, this lists and runs them in growing parts.
    template <class RunMatches>
    void match_and_run(const RowSet* within, const RunMatches& run_matches) {
        // A pass records all its writes before it begins, wherever it stops.
        if (kernel().has_stopped == nullptr || access().toggled == nullptr || within != nullptr ||
            is_sorted() || plan().binding().recorded_components.size() > 0) {
            match(within);
            return run_matches();
        }
        MatchList::Progress progress;
        for (std::size_t blocks = 1; !kernel().has_stopped(bound_.closure.object); blocks *= 2) {
            matches_.assign_next(plan(), progress, blocks);
            if (matches_.size() == 0) {
                return;
            }
            run_matches();
        }
    }

    // Running the closure.

    /// For all matches, in the query's order.
    void run(const PassContext& context);
    /// Once, for a closure that takes no component. Returns its bool, if it has one.
    bool call(const PassContext& context, Entity entity = {});
    /// For one row, within a structural call. What the closure stages and sends is not held back.
    /// `replaced` is the old value, for an `on_replace` hook.
    void run_as_hook(Location at, std::byte* replaced);

    /// For a caller with a loop of its own: calls `body` for parts of `whole`, on the workers if
    /// the pass is parallel and that pays.
    template <class Body>
    void split(const PassContext& context, Range whole, const Body& body) {
        const auto run_ranges = [&](const RangeSequence& parts) {
            run_part(context, whole.begin + parts.begin(), [&] {
                parts.for_each([&](Range part) {
                    body(Range{whole.begin + part.begin, whole.begin + part.end});
                });
            });
        };
        if (!is_parallel()) {
            return run_ranges(RangeSequence({0, whole.size()}));
        }
        core_->partitioner.run_sequences(context.workers != nullptr ? *context.workers
                                                                    : core_->workers,
                                         &plan().estimate, whole.size(), run_ranges);
    }
    /// Runs `body` on this thread, as the part of the pass that starts at its `first` entity.
    template <class Body>
    void run_part(const PassContext& context, std::size_t first, const Body& body) {
        context.timed([&] {
            run_as_closure(core_->threads.current(),
                           {core_, &kernel(), context.structural_call, bound_.step},
                           {&commands_, OrderTag{first}}, body);
        });
    }

    // For a thread that is in a closure already, or in `run_part`.

    /// Starts a run over the matches, whose ranges the caller then runs.
    ChunkRunner& start_chunks() {
        runner_.restart();
        return runner_;
    }
    void run_row(Location at, std::byte* replaced = nullptr);

    // Afterwards.

    /// The rows for which the closure's `n`-th bool was true.
    [[nodiscard]] RowSet take_capture(std::size_t n) { return runner_.take_capture(n); }
    /// Hands what the closure has sent to the channels.
    void deliver(const PassContext& context);
    /// For a pass that is a call of its own: delivers what the closure has sent, and posts what it
    /// has staged.
    void finish(ThreadState& caller) {
        deliver({});
        commands_.post_after(caller.thread_commands());
    }
    /// After a failure: drops what the closure has sent, and passes on what it has staged.
    void abandon(ThreadCommands& caller) noexcept;

private:
    friend void read_keys(Pass& sorted, Closure key);

    [[nodiscard]] bool is_sorted() const { return query_ != nullptr && query_->sorter != nullptr; }
    void begin_part();
    const RowSet* run_filters(const PassContext& context, const RowSet* within);
    void run_unsorted(const PassContext& context);
    void run_sorted();

    Core* core_;
    const QueryDescription* query_;
    std::optional<PlanCache::User> cache_;
    std::unique_ptr<const PassPlan> own_plan_; ///< Null if the world keeps the plan.
    /// While a filter or the sorter's key runs, this is that closure.
    BoundClosure bound_;
    RowSet filtered_;
    MatchList matches_;
    ChunkRunner runner_{bound_, matches_, *core_->pool};
    PassCommands commands_;
};

/// A pass that is a call of its own, and so takes a claim. The claim is released before the base is
/// destroyed: that may drop staged values, whose destructors may call the world.
class ClaimedPass : public Pass {
public:
    /// Throws Error if the thread may not start a pass.
    ClaimedPass(Core& core, Closure closure, Threading threading,
                const QueryDescription* query = nullptr)
        : Pass(core, closure, threading, query), caller_(&check_caller(core, *closure.kernel)),
          claim_(core, *caller_, {&access()}) {
        start_draws();
    }

    void finish() { Pass::finish(*caller_); }

private:
    static ThreadState& check_caller(const Core& core, const Kernel& kernel);

    ThreadState* caller_;
    WorldClaim claim_;
};

} // namespace weft::detail
