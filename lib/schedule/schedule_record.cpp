// What a snapshot keeps of a schedule besides its clock: its switches, and copies of the closures
// and objects that change as they run.

#include "schedule/schedule_state.hpp"

namespace weft::detail {

struct ScheduleState::Record {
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

namespace {

/// The job or callback that takes a snapshot, or restores one, is not part of what it rewinds.
bool is_running(const Core& core, const OwnedState& state) {
    return state.object == core.threads.current().running_object;
}

} // namespace

std::shared_ptr<const void> ScheduleState::record() {
    const Core& world = core();
    const auto saved = std::make_shared<Record>();
    std::vector<std::shared_ptr<const void>> alive; // A step can be removed while it is copied.
    {
        const std::lock_guard lock(mutex_);
        const auto add = [&](const StepRecord* step, const OwnedState& state, auto owner) {
            if (state.object == nullptr || is_running(world, state)) {
                return;
            }
            if (state.copy == nullptr) {
                throw Error("weft: snapshot cannot copy the members of " +
                            (step != nullptr ? step->title() : "a callback") + " in " +
                            clock_.title() +
                            ", which change as it runs; keep that state in a resource, or if a "
                            "restore should leave it alone, pass the object by std::ref or use a "
                            "local schedule");
            }
            saved->copies.push_back({step != nullptr ? step->id : StepId::none, state, nullptr});
            alive.push_back(std::move(owner));
        };
        saved->removals_in_frames = removals_in_frames_;
        saved->is_in_frame = running_ || is_rewound_to_frame_;
        for (const std::unique_ptr<StepRecord>& step : steps_) {
            saved->switches.push_back({step->id, step->enabled,
                                       saved->is_in_frame ? step->is_on : step->enabled,
                                       step->is_initialised});
            const auto add_closure = [&](const OwnedClosure& owned) {
                add(step.get(), owned.state, owned.object);
            };
            step->for_each_closure(add_closure);
            std::ranges::for_each(step->conditions, add_closure);
            add(step.get(), step->parts.object, step->parts.update.object);
            add(step.get(), step->job.exclusive.state, step->job.exclusive.object);
        }
        for (const std::vector<ExclusiveFn>& callbacks : callbacks_) {
            for (const ExclusiveFn& callback : callbacks) {
                add(nullptr, callback.state, callback.object);
            }
        }
    }
    for (Record::Copy& copy : saved->copies) {
        copy.value = copy.state.copy(copy.state.object);
    }
    return saved;
}

std::shared_ptr<const void> ScheduleState::prepare_rewind(std::shared_ptr<const void> state) {
    const auto prepared = std::make_shared<Record>(*static_cast<const Record*>(state.get()));
    if (const std::lock_guard lock(mutex_); prepared->removals_in_frames != removals_in_frames_) {
        throw Error("weft: restore cannot bring back a step that a frame has removed from " +
                    clock_.title() + " since the snapshot; disable the step instead");
    }
    for (Record::Copy& copy : prepared->copies) {
        copy.value = copy.state.copy(copy.value.get());
    }
    return prepared;
}

void ScheduleState::rewind(const std::shared_ptr<const void>& prepared) noexcept {
    const Record& saved = *static_cast<const Record*>(prepared.get());
    std::unique_lock lock(mutex_);
    is_rewound_to_frame_ = saved.is_in_frame && !running_;
    for (const auto [id, enabled, is_on, is_initialised] : saved.switches) {
        if (const auto found = by_id_.find(id); found != by_id_.end()) {
            StepRecord& step = *found->second;
            step.enabled = enabled;
            step.is_on = is_on && !step.leaving;
            // An object that is put back may lack what `init` gave it.
            step.is_initialised &= is_initialised || step.parts.object.object == nullptr;
        }
    }
    const Core* const world = world_.find();
    for (const auto& [id, state, value] : saved.copies) {
        const auto found = by_id_.find(id);
        if ((id == StepId::none || found != by_id_.end()) && !is_running(*world, state)) {
            // Under the mutex, so that no other thread takes the step away meanwhile.
            state.replace(state.object, value.get());
        }
    }
}

} // namespace weft::detail
