#pragma once

#include "exec/runners.hpp"
#include "schedule/capture_slot.hpp"
#include "schedule/trace.hpp"

#include <deque>
#include <optional>

namespace weft::detail {

inline Closure serial_closure(const OwnedClosure& owned) {
    return {owned.serial, static_cast<std::byte*>(owned.closure.get())};
}

/// A pass that is looked up once and run in every frame, under the frame's claim. It keeps its
/// memory from one run to the next.
class StandingPass {
public:
    /// It runs in parallel if that is allowed, and if the closure would not race.
    StandingPass(Core& core, const OwnedClosure& owned, Threading allowed);

    [[nodiscard]] bool is_parallel() const { return parallel_; }
    [[nodiscard]] const BoundKernel& kernel() const { return kernel_; }
    [[nodiscard]] MatchList& matches() { return matches_; }
    [[nodiscard]] ChunkRunner& runner() { return runner_; }
    /// Holds what the ranges stage, under their tags.
    [[nodiscard]] PassCommands& pass_commands() { return pass_commands_; }

    /// Finds the rows for the next run. `within` may be null.
    void begin(const Core& core, const Access& access, const RowSet* within);

    /// Runs the closure over them, on the step's account.
    void run(const FrameContext& frame, StepRecord& step);

private:
    bool parallel_;
    BoundKernel kernel_;
    MatchList matches_;
    ChunkRunner runner_;
    AdaptivePartitioner::Estimate estimate_;
    PassCommands pass_commands_;
};

/// Throws Error if a parameter's type is not registered.
void require_registered(Core& core, std::span<const Parameter> parameters);

/// All that a step and its conditions touch. Throws Error if a type is not registered.
Access access_of(Core& core, const StepRecord& step);

/// A step, looked up in its world and ready to run.
class BoundStep {
public:
    /// `group` is null at the top level. Throws Error if the step would race.
    BoundStep(Core& core, StepRecord& record, BoundStep* group);

    // What it is.

    [[nodiscard]] StepRecord& record() const { return *record_; }
    [[nodiscard]] const Access& access() const { return access_; }
    [[nodiscard]] bool on_main_thread() const { return on_main_thread_; }
    /// Whether nothing may overlap it.
    [[nodiscard]] bool runs_alone() const;
    /// A group has a turn of its own only if there is something to ask or to wait for.
    [[nodiscard]] bool has_turn() const;
    /// Whether it is one parallel pass over whole tables, and nothing else.
    [[nodiscard]] bool can_fuse() const;

    /// Whether it must wait for an earlier step, and some of the reasons.
    [[nodiscard]] bool depends_on(const BoundStep& earlier) const;
    [[nodiscard]] bool is_told_to_follow(const BoundStep& earlier) const;
    [[nodiscard]] bool uses_capture_of(const BoundStep& earlier) const;

    [[nodiscard]] std::deque<CaptureSlot>& captures() { return captures_; }
    [[nodiscard]] CaptureExpression& input() { return input_; }

    // In a frame, in this order.

    /// Under the schedule's mutex.
    void read_switch() { enabled_ = record_->enabled && !record_->leaving; }
    /// After its group's.
    void read_clock(std::uint64_t tick);
    /// At its turn: asks its conditions, and returns whether it is to run.
    bool should_run(const FrameContext& frame);
    /// After a refusal: whether only `every`, its own or a group's, keeps it from running.
    [[nodiscard]] bool awaits_period() const;
    /// For a frame that is taken up just after this step: its groups have been admitted.
    void resume_groups();
    /// For a step that has been admitted, and does not run alone.
    void run(const FrameContext& frame);
    /// For a job: runs `body` while the job can see its input.
    void with_input(const IdSet& ids, FunctionRef<void()> body) const;

    /// In place of `run`, for a fused run, which sweeps the pass in between.
    StandingPass& begin_update(const FrameContext& frame, const RowSet* within = nullptr);
    void finish_update(const FrameContext& frame);

    /// Passes on what it has staged.
    void post_after(ThreadCommands& frames) noexcept;
    /// After a failure: the same for its unfinished parts too, and drops what those have sent.
    void abandon(ThreadCommands& frames) noexcept;

private:
    /// Nothing if the system is confined to no set.
    using Confinement = std::optional<IdSet>;

    void run_system(const FrameContext& frame);
    static const RowSet* rows_of(const FrameContext& frame, const Confinement& ids);
    void keep_changed(const FrameContext& frame, Confinement& ids) const;
    void apply_filters(const FrameContext& frame, Confinement& ids);
    void follow_members(const FrameContext& frame, const RowSet* within);
    void run_sorted(const FrameContext& frame, const RowSet* within);
    void as_closure(const FrameContext& frame, const BoundKernel& kernel, FunctionRef<void()> body);
    void deliver(const FrameContext& frame, PassCommands& pass_commands) const;
    bool call(const FrameContext& frame, const BoundKernel& kernel);

    StepRecord* record_;
    BoundStep* group_;
    Access access_;
    bool on_main_thread_;

    std::deque<BoundKernel> conditions_;
    std::optional<BoundKernel> job_, pre_update_, post_update_, on_remove_;
    std::deque<StandingPass> filters_;
    std::optional<StandingPass> on_add_, update_;
    CaptureExpression input_;
    std::deque<CaptureSlot> captures_;
    PassCommands pass_commands_; ///< In the order of adding.

    bool enabled_ = false;
    bool due_ = false;
    bool runs_ = false;
};

} // namespace weft::detail
