#pragma once

// The one way to run a closure of the user's: for `iterate`, queries, systems, jobs, fused groups,
// views, hooks, the hierarchy and bulk creation. A pass goes through these stages:
//
// 1. The constructor looks up the closure's parameters, and works out its Access.
// 2. Somebody claims that: a ClaimedPass, or the frame or structural call that it is part of.
// 3. `match` lists the rows, after `filter` if there are filters, and marks what will be written.
// 4. `run` cuts them into ranges. Each runs with the thread marked as being in this closure, and
//    with what it stages and sends diverted to the pass's own PassCommands.
// 5. `deliver` hands on what was sent, and the owner posts what was staged. If the pass is
//    destroyed before then, both are dropped.
//
// A schedule keeps its passes, and repeats stages 3 to 5 in each frame.

#include "exec/chunks.hpp"
#include "world/guards.hpp"

#include <list>
#include <optional>

namespace weft::detail {

/// Adds what a query's keys, filters and sorter touch. Call it after declaring the closures.
/// Throws Error if a type is not registered, or if hidden entities could be written.
void declare(const QueryDescription& query, const BindingScope& scope, Access& access);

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

class Pass : NonCopyable {
public:
    static const QueryDescription everything;

    /// The query must outlive the pass. Throws as `declare` does.
    Pass(Core& core, Closure closure, Threading threading,
         const QueryDescription& query = everything);

    /// For one of several closures that visit the same entities, and share an Access. Such a pass
    /// is taken to be kept, so it has a cost estimate of its own.
    Pass(Core& core, Closure closure, Threading threading, const Access& access);
    Pass(Core& core, Closure closure, Threading threading, const Access& access,
         const QueryDescription& query);

    [[nodiscard]] const Access& access() const { return access_; }
    [[nodiscard]] const BoundKernel& kernel() const { return kernel_; }
    [[nodiscard]] bool is_parallel() const { return threading_ == Threading::parallel; }
    [[nodiscard]] const MatchList& matches() const { return matches_; }
    [[nodiscard]] PassCommands& commands() { return commands_; }

    /// For the closures of a step, which must outlive the pass.
    void join_step(const StepScope& step);
    [[nodiscard]] const StepScope* step() const { return step_; }

    /// Whether its closure, a filter or its order needs random numbers.
    [[nodiscard]] bool draws() const {
        return kernel_.takes_rng() || (query_ != &everything && query_draws());
    }

    /// Before a run: where those come from.
    void set_draws(const RngSource& source);

    /// Under its claim, for a pass in no step: gives it new random numbers, if it needs any.
    void start_draws() {
        if (draws()) {
            set_draws(core_->draws.next_pass(core_->frame != nullptr && core_->frame->is_local()));
        }
    }

    // Choosing the rows. A null set stands for all of them.

    /// Runs the query's filters. The result is good until the next call.
    [[nodiscard]] const RowSet* filter(const PassContext& context, const RowSet* within) {
        return filters_.empty() ? within : run_filters(context, within);
    }
    /// The set must outlive the run.
    void match(const RowSet* within);

    // Running the closure.

    /// For all matches, in the query's order.
    void run(const PassContext& context);
    /// Once, for a closure that takes no component. Returns its bool, if it has one.
    bool call(const PassContext& context, Entity entity = {});
    /// For one row, within a structural call. What it stages and sends is not held back.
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
        core_->partitioner.run_sequences(
            context.workers != nullptr ? *context.workers : core_->workers,
            estimate_ ? &*estimate_ : core_->partitioner.estimate_for(kernel_.closure()),
            whole.size(), run_ranges);
    }
    /// Runs `body` on this thread, as the part of the pass that starts at its `first` entity.
    /// It is isolated: if the closure waited for tasks of its own, an unrelated one would otherwise
    /// count as part of it.
    template <class Body>
    void run_part(const PassContext& context, std::size_t first, const Body& body) {
        context.timed([&] {
            ThreadState& thread = core_->threads.current();
            const CallbackScope scope(thread,
                                      {core_, &kernel_.kernel(), context.structural_call, step_});
            const StagingScope staging(thread, {&commands_, OrderTag{first}});
            try {
                Workers::isolate(body);
            } catch (const Error& error) {
                rethrow_in(error, step_);
            }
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
    /// After a failure: drops what it has sent, and passes on what it has staged.
    void abandon(ThreadCommands& caller) noexcept;

private:
    friend void read_keys(const Pass& sorted, Closure key);
    friend std::vector<std::uint32_t> random_order(const Pass& sorted);

    [[nodiscard]] bool query_draws() const;

    void bind_filters();
    void begin_part() const;
    const RowSet* run_filters(const PassContext& context, const RowSet* within);
    void run_sorted();

    Core* core_;
    const QueryDescription* query_;
    const StepScope* step_ = nullptr;
    Threading threading_;
    BoundKernel kernel_;
    Access access_;
    std::list<Pass> filters_;
    RowSet filtered_;
    const RowSet* within_ = nullptr;
    MatchList matches_;
    ChunkRunner runner_{kernel_, matches_, *core_->pool};
    std::optional<AdaptivePartitioner::Estimate> estimate_;
    PassCommands commands_;
};

/// A pass that is a call of its own, and so takes a claim. That is released before the base is
/// destroyed: if that drops staged values, their destructors may call the world.
class ClaimedPass : public Pass {
public:
    /// Throws Error if the thread may not start a pass.
    ClaimedPass(Core& core, Closure closure, Threading threading,
                const QueryDescription& query = everything)
        : Pass(core, closure, threading, query), caller_(&check_caller(core, *closure.kernel)),
          claim_(core, *caller_, {&access()}) {
        start_draws();
    }

    /// Delivers what it has sent, and posts what it has staged.
    void finish() {
        deliver({});
        commands().post_after(caller_->thread_commands());
    }

private:
    static ThreadState& check_caller(const Core& core, const Kernel& kernel);

    ThreadState* caller_;
    WorldClaim claim_;
};

} // namespace weft::detail
