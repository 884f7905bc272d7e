// What snapshots and files keep of a schedule besides its clock: its switches, and copies of the
// closures and objects that change as they run.

#include "schedule/schedule_state.hpp"

namespace weft::detail {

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

    /// A step's place among the world's changes, from a file.
    struct Place {
        StepId step;
        std::shared_ptr<SystemCursor> cursor;
        std::shared_ptr<const EntryLog> entry_log;
    };

    std::vector<Switches> switches;
    std::vector<Place> places;
    std::vector<Copy> copies;
    std::uint64_t removals_in_frames = 0;
    bool is_in_frame = false;
};

namespace {

/// The job or callback that takes a snapshot, or restores one, is not part of what it rewinds.
bool is_running(const Core& core, const OwnedState& state) {
    return state.object == core.threads.current().running_object;
}

/// Calls `visit(const OwnedState&)` for the objects of a step that change as it runs.
template <class Visit>
void for_each_state(const StepRecord& step, Visit visit) {
    const auto visit_closure = [&](const OwnedClosure& owned) { visit(owned.state); };
    step.for_each_closure(visit_closure);
    std::ranges::for_each(step.conditions, visit_closure);
    visit(step.parts.object);
    visit(step.job.exclusive.state);
}

/// Whether a system's `init` can leave anything in what a file holds of the world.
bool init_changes_world(Core& core, const SystemParts& parts) {
    const auto changes = [&](const Parameter& parameter) {
        if (parameter.role == Role::resource) {
            return parameter.writes &&
                   (*core.resources.types())[core.resources.id_of(*parameter.type)].is_stored();
        }
        const auto is_stored_write = [&](const Parameter& member) {
            return member.writes && core.component(*member.type).is_stored();
        };
        return parameter.role == Role::stage || parameter.role == Role::sender ||
               std::ranges::any_of(std::span(parameter.members, parameter.member_count),
                                   is_stored_write);
    };
    return !parts.init_parameters || std::ranges::any_of(*parts.init_parameters, changes);
}

} // namespace

/// It does not own the schedule, whose destructor must run when its user destroys it, and not at
/// the end of another thread's snapshot. Instead it holds a mutex of its own while it copies the
/// user's objects, and whoever ends such an object first waits for that mutex.
class ScheduleState::Recorder final : public Recorded {
public:
    explicit Recorder(const std::shared_ptr<ScheduleState>& schedule)
        : schedule_(schedule.get()), shared_(schedule) {}

    /// Null unless its clock has this key.
    std::shared_ptr<ScheduleState> share_if(const std::string& key) {
        const std::lock_guard lock(mutex_);
        return schedule_ != nullptr && key_of(*schedule_) == key ? shared_.lock() : nullptr;
    }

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
        take_places(*schedule_, saved);
        for (const auto& [id, state, value] : saved.copies) {
            if (has_step(*schedule_, id) && !is_running(*schedule_->world_.find(), state)) {
                state.replace(state.object, value.get());
            }
        }
    }

    void remember(Core& core, Memories& memories) override {
        const std::lock_guard lock(mutex_);
        if (schedule_ == nullptr) {
            return;
        }
        const std::lock_guard steps_lock(schedule_->mutex_);
        ScheduleMemory& memory = memories.schedules[schedule_->clock_.key];
        const bool was_loaded = !memory.steps.empty(); // If so, those steps have yet to claim it.
        memory.is_in_frame = (was_loaded && memory.is_in_frame) || schedule_->running_ ||
                             schedule_->is_rewound_to_frame_;
        const auto add = [&](const std::string& path, const StepRecord* step) {
            StepMemory own;
            if (step != nullptr) {
                own = {step->enabled,        memory.is_in_frame ? step->is_on : step->enabled,
                       step->is_initialised, step->cursor,
                       step->entry_log,      {}};
            }
            for (const OwnedState& state : states_in_files(*schedule_, step)) {
                own.objects.push_back(
                    is_running(core, state) ? Bytes() : memories.objects.write(state, core));
                if (state.copy == nullptr && !own.objects.back().empty()) {
                    refuse_uncopyable("save", *schedule_, step); // A load fills a copy.
                }
                if (state.is_mutable_closure && own.objects.back().empty() &&
                    !is_running(core, state)) {
                    throw Error(
                        "weft: save cannot store the captures of " +
                        (step != nullptr ? step->title() : "a callback") + " in " +
                        schedule_->clock_.title() +
                        ", which is a std::function, or is 'mutable' and holds a reference, "
                        "a pointer or a container; keep what it changes in a resource, or "
                        "capture that by reference if a load should leave it alone; then "
                        "remove 'mutable', or call the std::function from a lambda");
                }
            }
            memory.steps.try_emplace(path, std::move(own));
        };
        for (const std::unique_ptr<StepRecord>& step : schedule_->steps_) {
            add(step->path, step.get());
        }
        if (!states_in_files(*schedule_, nullptr).empty()) {
            add("", nullptr);
        }
    }

    std::shared_ptr<const void> prepare_load(Core& core, Memories& memories) override {
        const std::lock_guard lock(mutex_);
        const auto found = schedule_ != nullptr ? memories.schedules.find(key_of(*schedule_))
                                                : memories.schedules.end();
        if (found == memories.schedules.end()) {
            return nullptr;
        }
        const auto loaded = std::make_shared<ScheduleRecord>();
        loaded->is_in_frame = found->second.is_in_frame;
        for (Claim& claim : claim_steps(*schedule_, found->second)) {
            const bool has_object = read_objects(core, claim, memories.objects, *loaded);
            if (claim.step.step == StepId::none) {
                continue;
            }
            // An `init` whose work is not all in the file must still run in this process.
            const bool holds_init =
                claim.init_changes_object ? has_object : claim.init_changes_world;
            loaded->switches.push_back(
                {claim.step.step, claim.memory.enabled, claim.memory.is_on,
                 claim.memory.is_initialised && (holds_init || claim.step.is_initialised)});
            if (claim.memory.cursor != nullptr) {
                loaded->places.push_back(
                    {claim.step.step, claim.memory.cursor, claim.memory.entry_log});
            }
        }
        if (found->second.steps.empty()) {
            memories.schedules.erase(found);
        }
        return loaded;
    }

private:
    /// What a file has of one step, and what must be known of the step once its mutex is free.
    struct Claim {
        std::string name; ///< For Conversions.
        StepMemory memory;
        std::vector<OwnedState> states;
        ScheduleRecord::Switches step{StepId::none, true, true, false};
        const void* system_object = nullptr;
        bool init_changes_object = false;
        bool init_changes_world = false;
    };

    static std::string key_of(ScheduleState& schedule) {
        const std::lock_guard lock(schedule.mutex_);
        return schedule.clock_.key;
    }

    /// Under the schedule's mutex. A null step stands for the callbacks.
    static std::vector<OwnedState> states_in_files(const ScheduleState& schedule,
                                                   const StepRecord* step) {
        std::vector<OwnedState> states;
        const auto add = [&](const OwnedState& state) {
            if (state.outline != nullptr) {
                states.push_back(state);
            }
        };
        if (step != nullptr) {
            for_each_state(*step, add);
            return states;
        }
        for (const std::vector<ExclusiveFn>& callbacks : schedule.callbacks_) {
            for (const ExclusiveFn& callback : callbacks) {
                add(callback.state);
            }
        }
        return states;
    }

    /// Takes out of `memory` the steps that the schedule has.
    static std::vector<Claim> claim_steps(ScheduleState& schedule, ScheduleMemory& memory) {
        const std::lock_guard lock(schedule.mutex_);
        memory.is_in_frame &= !schedule.running_; // For the steps that stay unclaimed.
        std::vector<Claim> claims;
        for (const std::unique_ptr<StepRecord>& step : schedule.steps_) {
            if (auto entry = memory.steps.extract(step->path)) {
                const SystemParts& parts = step->parts;
                claims.push_back({step->name,
                                  std::move(entry.mapped()),
                                  states_in_files(schedule, step.get()),
                                  {step->id, step->enabled, step->is_on, step->is_initialised},
                                  parts.object.object,
                                  parts.init_changes_object,
                                  init_changes_world(schedule.core(), parts)});
            }
        }
        if (std::vector<OwnedState> states = states_in_files(schedule, nullptr); !states.empty()) {
            if (auto entry = memory.steps.extract("")) {
                claims.push_back({"callbacks", std::move(entry.mapped()), std::move(states)});
            }
        }
        return claims;
    }

    /// Returns whether the file had all the members of the step's system object.
    static bool read_objects(const Core& core, const Claim& claim, const ObjectCodec& codec,
                             ScheduleRecord& loaded) {
        bool has_object = false;
        auto state = claim.states.begin();
        const bool are_paired = claim.states.size() == claim.memory.objects.size();
        for (const Bytes& bytes : claim.memory.objects) {
            const OwnedState* const own = are_paired ? &*state++ : nullptr;
            if (bytes.empty() || (own != nullptr && is_running(core, *own))) {
                continue;
            }
            if (own == nullptr || own->copy == nullptr) {
                codec.read(bytes, claim.name, nullptr, nullptr); // Each member must be dropped.
                continue;
            }
            std::shared_ptr<void> copy = own->copy(own->object);
            has_object |= codec.read(bytes, claim.name, own, copy.get()) &&
                          own->object == claim.system_object;
            loaded.copies.push_back({claim.step.step, *own, std::move(copy)});
        }
        return has_object;
    }

    [[noreturn]] static void refuse_uncopyable(const std::string& call,
                                               const ScheduleState& schedule,
                                               const StepRecord* step) {
        throw Error("weft: " + call + " cannot copy the members of " +
                    (step != nullptr ? step->title() : "a callback") + " in " +
                    schedule.clock_.title() +
                    ", which change as it runs; keep that state in a resource, or if a restore "
                    "should leave it alone, pass the object by std::ref or use a local schedule");
    }

    /// A step that has run keeps the cursor that it has, since snapshots know that one.
    static void take_places(ScheduleState& schedule, const ScheduleRecord& saved) {
        const std::lock_guard lock(schedule.mutex_);
        for (const auto& [id, cursor, entry_log] : saved.places) {
            const auto found = schedule.by_id_.find(id);
            if (found == schedule.by_id_.end()) {
                continue;
            }
            StepRecord& step = *found->second;
            if (step.cursor != nullptr && step.cursor->is_local) {
                continue;
            }
            if (step.cursor != nullptr && step.entry_log == nullptr && entry_log != nullptr &&
                !schedule.running_) {
                schedule.plan_.reset(); // It was planned, but has never run.
                step.cursor = nullptr;
            }
            if (step.cursor == nullptr) {
                step.cursor = cursor;
                step.entry_log = entry_log;
            } else if (step.cursor != cursor) {
                std::swap(*step.cursor, *cursor);
            }
        }
    }

    /// The copies have no values yet.
    static ScheduleRecord list_state(ScheduleState& schedule) {
        const std::lock_guard lock(schedule.mutex_);
        ScheduleRecord saved;
        const auto add = [&](const StepRecord* step, const OwnedState& state) {
            if (state.object == nullptr || is_running(schedule.core(), state)) {
                return;
            }
            if (state.copy == nullptr) {
                refuse_uncopyable("snapshot", schedule, step);
            }
            saved.copies.push_back({step != nullptr ? step->id : StepId::none, state, nullptr});
        };

        saved.removals_in_frames = schedule.removals_in_frames_;
        saved.is_in_frame = schedule.running_ || schedule.is_rewound_to_frame_;
        for (const std::unique_ptr<StepRecord>& step : schedule.steps_) {
            saved.switches.push_back({step->id, step->enabled,
                                      saved.is_in_frame ? step->is_on : step->enabled,
                                      step->is_initialised});
            for_each_state(*step, [&](const OwnedState& state) { add(step.get(), state); });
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
    std::weak_ptr<ScheduleState> shared_;
};

void ScheduleState::start_recording(const std::shared_ptr<ScheduleState>& schedule) {
    schedule->recorder_ = std::make_shared<Recorder>(schedule);
    schedule->link_ = schedule->core().cursors.add(RecordedLink{schedule->recorder_});
}

std::shared_ptr<ScheduleState> ScheduleState::find(Core& core, const std::string& key) {
    for (const auto& [number, link] : core.cursors.living<RecordedLink>()) {
        const auto recorder = std::dynamic_pointer_cast<Recorder>(link->object.lock());
        if (auto schedule = recorder != nullptr ? recorder->share_if(key) : nullptr) {
            return schedule;
        }
    }
    return nullptr;
}

void ScheduleState::claim_memories() {
    Core& world = core();
    if (!world.unclaimed_memories->schedules.contains(clock_.key)) {
        return;
    }
    const StructuralCall call(world, "Schedule::run");
    const auto rest = std::make_shared<Memories>(*world.unclaimed_memories);
    // A snapshot since the load may share these cursors, and so the steps must not swap with them.
    for (const std::lock_guard lock(mutex_); const std::unique_ptr<StepRecord>& step : steps_) {
        if (rest->schedules[clock_.key].steps.contains(step->path) && step->cursor != nullptr &&
            !step->cursor->is_local) {
            plan_.reset();
            step->cursor = nullptr;
            step->entry_log = nullptr;
        }
    }
    std::shared_ptr<const void> loaded;
    try {
        loaded = recorder_->prepare_load(world, *rest);
    } catch (const Error& error) {
        throw Error("weft: " + clock_.title() +
                    " cannot go on from the file that was loaded: " + error.what());
    }
    rest->schedules.erase(clock_.key); // The steps that it lacks by now are gone for good.
    recorder_->rewind(loaded);
    world.unclaimed_memories = rest->schedules.empty() ? nullptr : rest;
}

void ScheduleState::await_recorder(bool is_end) noexcept {
    if (recorder_ != nullptr) {
        recorder_->await(is_end);
    }
}

} // namespace weft::detail
