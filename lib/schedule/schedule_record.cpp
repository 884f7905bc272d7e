// What a snapshot keeps of a schedule besides its clock: its switches, and copies of the closures
// and objects that change as they run.

#include "schedule/schedule_state.hpp"

namespace weft::detail {

namespace {

struct ScheduleRecord {
    struct Switches {
        StepId step;
        bool enabled;
        bool is_on;
        bool is_initialised;
    };
    struct Copy {
        StepId step; ///< None for a callback.
        OwnedState state;
        std::shared_ptr<void> value;
    };

    std::vector<Switches> switches;
    std::vector<Copy> copies;
    std::uint64_t removals_in_frames = 0;
    bool is_in_frame = false;
};

/// The job or callback that takes a snapshot, or restores one, is not part of what it rewinds.
bool is_running(const Core& core, const OwnedState& state) {
    return state.object == core.threads.current().running_object;
}

} // namespace

/// It does not own the schedule, whose destructor must run when its user destroys it, and not at
/// the end of another thread's snapshot. Instead it holds a mutex of its own while it copies the
/// user's objects, and whoever ends such an object first waits for that mutex.
class ScheduleState::Recorder final : public Recorded {
public:
    explicit Recorder(ScheduleState& schedule) : schedule_(&schedule) {}

    void await(bool is_end) {
        const std::lock_guard lock(mutex_);
        schedule_ = is_end ? nullptr : schedule_;
    }

    std::shared_ptr<const void> record() override {
        const std::lock_guard lock(mutex_);
        if (schedule_ == nullptr) {
            return nullptr;
        }
        const auto saved = std::make_shared<ScheduleRecord>(list_state(*schedule_));
        for (ScheduleRecord::Copy& copy : saved->copies) {
            copy.value = copy.state.copy(copy.state.object);
        }
        return saved;
    }

    std::shared_ptr<const void> prepare_rewind(std::shared_ptr<const void> state) override {
        const auto prepared =
            std::make_shared<ScheduleRecord>(*static_cast<const ScheduleRecord*>(state.get()));
        if (const std::lock_guard lock(mutex_); schedule_ != nullptr) {
            require_no_removals(*schedule_, *prepared);
        }
        for (ScheduleRecord::Copy& copy : prepared->copies) {
            copy.value = copy.state.copy(copy.value.get());
        }
        return prepared;
    }

    void rewind(const std::shared_ptr<const void>& prepared) noexcept override {
        const std::lock_guard lock(mutex_);
        if (schedule_ == nullptr) {
            return;
        }
        const auto& saved = *static_cast<const ScheduleRecord*>(prepared.get());
        rewind_switches(*schedule_, saved);
        for (const auto& [id, state, value] : saved.copies) {
            if (has_step(*schedule_, id) && !is_running(*schedule_->world_.find(), state)) {
                state.replace(state.object, value.get());
            }
        }
    }

private:
    /// The copies have no values yet.
    static ScheduleRecord list_state(ScheduleState& schedule) {
        const std::lock_guard lock(schedule.mutex_);
        ScheduleRecord saved;
        const auto add = [&](const StepRecord* step, const OwnedState& state) {
            if (state.object == nullptr || is_running(schedule.core(), state)) {
                return;
            }
            if (state.copy == nullptr) {
                throw Error("weft: snapshot cannot copy the members of " +
                            (step != nullptr ? step->title() : "a callback") + " in " +
                            schedule.clock_.title() +
                            ", which change as it runs; keep that state in a resource, or if a "
                            "restore should leave it alone, pass the object by std::ref or use a "
                            "local schedule");
            }
            saved.copies.push_back({step != nullptr ? step->id : StepId::none, state, nullptr});
        };

        saved.removals_in_frames = schedule.removals_in_frames_;
        saved.is_in_frame = schedule.running_ || schedule.is_rewound_to_frame_;
        for (const std::unique_ptr<StepRecord>& step : schedule.steps_) {
            saved.switches.push_back({step->id, step->enabled,
                                      saved.is_in_frame ? step->is_on : step->enabled,
                                      step->is_initialised});
            const auto add_closure = [&](const OwnedClosure& owned) {
                add(step.get(), owned.state);
            };
            step->for_each_closure(add_closure);
            std::ranges::for_each(step->conditions, add_closure);
            add(step.get(), step->parts.object);
            add(step.get(), step->job.exclusive.state);
        }
        for (const std::vector<ExclusiveFn>& callbacks : schedule.callbacks_) {
            for (const ExclusiveFn& callback : callbacks) {
                add(nullptr, callback.state);
            }
        }
        return saved;
    }

    static void require_no_removals(ScheduleState& schedule, const ScheduleRecord& saved) {
        if (const std::lock_guard lock(schedule.mutex_);
            saved.removals_in_frames != schedule.removals_in_frames_) {
            throw Error("weft: restore cannot bring back a step that a frame has removed from " +
                        schedule.clock_.title() + " since the snapshot; disable the step instead");
        }
    }

    static void rewind_switches(ScheduleState& schedule, const ScheduleRecord& saved) {
        const std::lock_guard lock(schedule.mutex_);
        schedule.is_rewound_to_frame_ = saved.is_in_frame && !schedule.running_;
        for (const auto [id, enabled, is_on, is_initialised] : saved.switches) {
            if (const auto found = schedule.by_id_.find(id); found != schedule.by_id_.end()) {
                StepRecord& step = *found->second;
                step.enabled = enabled;
                step.is_on = is_on && !step.leaving;
                step.is_initialised = is_initialised;
            }
        }
    }

    static bool has_step(ScheduleState& schedule, StepId id) {
        const std::lock_guard lock(schedule.mutex_);
        return id == StepId::none || schedule.by_id_.contains(id);
    }

    std::mutex mutex_;        ///< It comes before the schedule's.
    ScheduleState* schedule_; ///< Null once that is being destroyed.
};

void ScheduleState::start_recording() {
    recorder_ = std::make_shared<Recorder>(*this);
    Cursor start;
    start.recorded = recorder_;
    cursor_ = core().cursors.add(start);
}

void ScheduleState::await_recorder(bool is_end) noexcept {
    if (recorder_ != nullptr) {
        recorder_->await(is_end);
    }
}

} // namespace weft::detail
