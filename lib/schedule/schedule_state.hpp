#pragma once

#include "schedule/step_record.hpp"

#include <weft/schedule/state_stack.hpp>

#include <array>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace weft::detail {

class Plan;
class Trace;

/// The state of a Schedule, which its handles and any StateStack refer to.
///
/// The mutex is held only for moments, and never while the user's code runs. A frame needs none:
/// while `running_` is set, all changes to the steps are refused or put off.
class ScheduleState : NonCopyable, public std::enable_shared_from_this<ScheduleState> {
public:
    using Steps = std::vector<std::unique_ptr<StepRecord>>;
    class Lock;

    static std::shared_ptr<ScheduleState> make(const World& world, std::string name, bool is_local);

    /// The living schedule of that world whose clock has this key, or null.
    static std::shared_ptr<ScheduleState> find(Core& core, const std::string& key);

    /// For `make`.
    ScheduleState(const World& world, std::string name, bool is_local);
    ~ScheduleState();

    /// Throws Error if the world has been destroyed.
    [[nodiscard]] Core& core() const { return world_.core("Schedule"); }

    /// No fixed step begins once `state_change` is set. Returns false if it was set while a
    /// restored frame was being finished, or if `may_start`, which is asked once the world is held,
    /// says no. The frame of `dt` has then not run.
    bool run(
        double dt, const std::atomic<bool>* state_change = nullptr,
        FunctionRef<bool()> may_start = [] { return true; });

    /// Structural: whether the world has been restored to the middle of a frame of this clock.
    [[nodiscard]] bool is_half_run() const;

    [[nodiscard]] const std::string& name() const { return clock_.name; }

    void observe(std::shared_ptr<FrameObserver> observer);

    [[nodiscard]] bool is_local() const { return clock_.local.has_value(); }

    /// How a file of that world knows it. Nothing if it is of another world.
    [[nodiscard]] std::optional<StackMemory::State> name_in(const Core& core);

    /// For one that takes the place of another: goes on with its clock, if they have one name and
    /// this has not run.
    void succeed(ScheduleState& old);

    /// Null unless it has a callback, and its world lives.
    [[nodiscard]] Core* world_with_callbacks();

    void add_callback(Transition transition, ExclusiveFn exclusive);
    /// Commits what the callbacks stage, also if one throws.
    void call_back(Transition transition);

private:
    class Running;

    class Recorder;

    /// `run`, once the call has been checked. `observation` may be null.
    bool run_frame(ThreadState& thread, double dt, const std::atomic<bool>* state_change,
                   FunctionRef<bool()> may_start, Observation* observation);

    /// Stands for the schedule in snapshots and files from now on.
    static void start_recording(const std::shared_ptr<ScheduleState>& schedule);
    /// For the thread that holds the world: takes what a load has left for its steps.
    void claim_memories();
    /// Waits until no snapshot or restore is using the steps that have been taken out. If `is_end`,
    /// later ones pass the schedule over.
    void await_recorder(bool is_end = false) noexcept;

    [[nodiscard]] std::vector<Reading> readings_of(const StepRecord& step,
                                                   const std::string& clock) const;

    /// Under the mutex. Gives the step its places in the channels that its closures name.
    void join_channels(StepRecord& step) { step.readings = readings_of(step, clock_.key); }

    void read_switches();
    void release_names(const StepRecord& step) noexcept;
    /// Under the mutex, between frames.
    Steps take_removed();
    Plan& plan();
    void number_steps_from(std::size_t first) noexcept;

    WorldLink world_;
    ScheduleClock clock_;
    std::shared_ptr<Recorder> recorder_; ///< Null for a local schedule.
    std::shared_ptr<RecordedLink> link_; ///< By which the world finds the recorder.
    std::mutex mutex_;
    Steps steps_; ///< In serial order, so each group is followed by its steps.
    std::unordered_map<StepId, StepRecord*> by_id_;
    NumberedNames keys_;
    NumberedNames paths_;
    std::uint64_t removals_in_frames_ = 0;
    StepRecord closing_{StepKind::commit, "end of frame"};
    StepId latest_id_ = StepId::none;
    std::unique_ptr<Plan> plan_; ///< Null after a change.
    std::unique_ptr<Trace> trace_;
    std::array<std::vector<ExclusiveFn>, 4> callbacks_; ///< By transition.
    /// A frame reads it with no lock, so all that it has pointed to are kept alive.
    std::atomic<FrameObserver*> observer_ = nullptr;
    std::vector<std::shared_ptr<FrameObserver>> kept_observers_;
    bool timing_ = false;
    bool running_ = false;
    bool any_leaving_ = false;
    bool has_run_ = false;
    bool is_rewound_to_frame_ = false; ///< If so, the steps are on as they were in that frame.
};

/// Holds a schedule's mutex, on behalf of a handle.
class ScheduleState::Lock {
public:
    /// Throws Error if the schedule, or the step if the link names one, is gone.
    explicit Lock(const StepLink& link);
    explicit Lock(const std::shared_ptr<ScheduleState>& schedule) : Lock(StepLink{schedule}) {}

    [[nodiscard]] Core& core() const { return state_->core(); }
    [[nodiscard]] const Steps& steps() const { return state_->steps_; }
    [[nodiscard]] const StepRecord& closing() const { return state_->closing_; }
    /// Null for the schedule itself.
    [[nodiscard]] StepRecord* step() const { return step_; }
    /// Throws Error if a system would race.
    [[nodiscard]] const Plan& plan() const { return state_->plan(); }

    /// Throws Error while a frame runs.
    void require_idle() const;
    /// The step, for changing. Throws Error while a frame runs.
    [[nodiscard]] StepRecord& edit() const;

    /// After the step has been given another closure.
    void join_channels() const { state_->join_channels(*step_); }

    /// Adds a step at the end of its group or schedule.
    [[nodiscard]] StepLink append(std::unique_ptr<StepRecord>& step) const;
    /// Releases the lock.
    void remove_step();

    /// Throws Error unless the link names a step of this schedule.
    [[nodiscard]] const StepRecord& find(const StepLink& link, const StepRecord& asker) const;
    /// Whether `earlier` ends before its step begins.
    [[nodiscard]] bool follows(const StepRecord& earlier) const {
        return earlier.position < step_->position && !step_->is_or_lies_in(earlier.id);
    }
    /// Whether `earlier` ends before a step that was appended now would begin.
    [[nodiscard]] bool would_follow(const StepRecord& earlier) const {
        return earlier.position < end_of_group();
    }
    /// Throws Error unless the capture comes from steps that pass `is_earlier`.
    void confine(StepRecord& step, const Capture& ids,
                 bool (Lock::*is_earlier)(const StepRecord&) const) const;

    void set_timing(bool on) const { state_->timing_ = on; }
    [[nodiscard]] std::unique_ptr<Trace>& trace() const { return state_->trace_; }

private:
    /// Null if it has been removed.
    [[nodiscard]] StepRecord* step_for(StepId id) const;
    [[nodiscard]] std::size_t end_of_group() const;

    std::shared_ptr<ScheduleState> state_;
    std::unique_lock<std::mutex> lock_;
    StepRecord* step_ = nullptr;
};

} // namespace weft::detail
