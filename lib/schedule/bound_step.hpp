#pragma once

#include "exec/runners.hpp"
#include "schedule/capture_slot.hpp"
#include "schedule/trace.hpp"

#include <deque>
#include <optional>

namespace weft::detail {

inline Closure serial_closure(const Routine& routine) {
    return {routine.serial, static_cast<std::byte*>(routine.closure.get())};
}

/// A pass that is looked up once and run in every frame, under the frame's claim. It keeps its
/// memory from one run to the next.
class StandingPass {
public:
    /// It runs in parallel if that is allowed, and if the routine would not race.
    StandingPass(Core& core, const Routine& routine, Threading allowed);

    [[nodiscard]] bool is_parallel() const { return parallel_; }
    [[nodiscard]] const BoundKernel& kernel() const { return kernel_; }
    [[nodiscard]] Itinerary& itinerary() { return itinerary_; }
    [[nodiscard]] Sweep& sweep() { return sweep_; }
    /// Holds what the ranges stage, under their tags.
    [[nodiscard]] Outbox& outbox() { return outbox_; }

    /// Finds the rows for the next run. `within` may be null.
    void begin(const Core& core, const Access& access, const RowSet* within);

    /// Runs the closure over them, on the step's account.
    void run(const Frame& frame, StepRecord& step);

private:
    bool parallel_;
    BoundKernel kernel_;
    Itinerary itinerary_;
    Sweep sweep_;
    Pacer::Estimate estimate_;
    Outbox outbox_;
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

    [[nodiscard]] std::deque<Yield>& yields() { return yields_; }
    [[nodiscard]] Input& input() { return input_; }

    // In a frame, in this order.

    /// Under the agenda's mutex.
    void read_switch() { enabled_ = record_->enabled && !record_->leaving; }
    /// After its group's.
    void read_clock(std::uint64_t tick);
    /// At its turn: asks its conditions, and returns whether it is to run.
    bool admit(const Frame& frame);
    /// After a refusal: whether only `every`, its own or a group's, keeps it from running.
    [[nodiscard]] bool awaits_period() const;
    /// For a frame that is taken up just after this step: its groups have been admitted.
    void admit_groups();
    /// For a step that has been admitted, and does not run alone.
    void run(const Frame& frame);
    /// For a job: runs `body` while the job can see its input.
    void with_input(const IdSet& ids, FunctionRef<void()> body) const;

    /// In place of `run`, for a fused run, which sweeps the pass in between.
    StandingPass& begin_update(const Frame& frame, const RowSet* within = nullptr);
    void finish_update(const Frame& frame);

    /// Passes on what it has staged.
    void post_after(Stager& frames) noexcept;
    /// After a failure: the same for its unfinished parts too, and drops what those have sent.
    void abandon(Stager& frames) noexcept;

private:
    /// Nothing if the system is confined to no set.
    using Confinement = std::optional<IdSet>;

    void run_system(const Frame& frame);
    static const RowSet* rows_of(const Frame& frame, const Confinement& ids);
    void keep_changed(const Frame& frame, Confinement& ids) const;
    void apply_filters(const Frame& frame, Confinement& ids);
    void follow_members(const Frame& frame, const RowSet* within);
    void run_sorted(const Frame& frame, const RowSet* within);
    void as_closure(const Frame& frame, const BoundKernel& kernel, FunctionRef<void()> body);
    void deliver(const Frame& frame, Outbox& outbox) const;
    bool call(const Frame& frame, const BoundKernel& kernel);

    StepRecord* record_;
    BoundStep* group_;
    Access access_;
    bool on_main_thread_;

    std::deque<BoundKernel> conditions_;
    std::optional<BoundKernel> job_, pre_update_, post_update_, on_remove_;
    std::deque<StandingPass> filters_;
    std::optional<StandingPass> on_add_, update_;
    Input input_;
    std::deque<Yield> yields_;
    Outbox outbox_; ///< In the order of adding.

    bool enabled_ = false;
    bool due_ = false;
    bool admitted_ = false;
};

} // namespace weft::detail
