#include "schedule/schedule_state.hpp"

#include "schedule/plan.hpp"
#include "support/utility.hpp"
#include "world/guards.hpp"
#include "world/pass.hpp"

#include <algorithm>
#include <cmath>

namespace weft::detail {

/// Marks the schedule as running, and at the end takes out the steps that asked to leave meanwhile.
class ScheduleState::Running {
public:
    Running(ScheduleState& schedule, Steps& leavers) : state_(&schedule), leavers_(&leavers) {
        const std::lock_guard lock(schedule.mutex_);
        schedule.plan().read_switches();
        timed_ = schedule.timing_ || schedule.trace_ != nullptr;
        schedule.running_ = true;
    }
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running() {
        const std::lock_guard lock(state_->mutex_);
        state_->running_ = false;
        try {
            *leavers_ = state_->take_leavers();
        } catch (const std::bad_alloc&) { // They are switched off, and go after a later frame.
        }
    }

    [[nodiscard]] bool timed() const { return timed_; }

private:
    ScheduleState* state_;
    Steps* leavers_;
    bool timed_ = false;
};

ScheduleState::ScheduleState(const World& world) : world_(world) {}

ScheduleState::~ScheduleState() {
    plan_.reset();
    try {
        run_detach(steps_);
    } catch (...) { // A destructor has nobody to tell.
    }
}

Plan& ScheduleState::plan() {
    if (plan_ == nullptr) {
        plan_ = std::make_unique<Plan>(core(), steps_, closing_);
    }
    return *plan_;
}

bool ScheduleState::run(double dt, const std::atomic<bool>* state_change) {
    Core& world = core();
    ThreadState& thread = require_outside(world, "Schedule::run");
    if (thread.frame != nullptr) {
        throw Error("weft: Schedule::run was called by a job; put the steps in a group, or run the "
                    "schedules one after the other");
    }
    if (!std::isfinite(dt) || dt < 0) {
        throw Error("weft: Schedule::run takes a dt of 0 or more, not " + std::to_string(dt));
    }

    Steps leavers;
    FirstError error;
    bool ran_frame = true;
    error.attempt([&] {
        PassCommands
            held; // Before the claim: if it drops values, their destructors may call the world.
        const Claim claim(world.claims, nullptr);
        const Running running(*this, leavers);
        ran_frame = plan_->run(
            {&world, &world.workers, running.timed(), trace_.get(), state_change}, held, dt);
    });
    if (!leavers.empty()) {
        error.attempt([&] { run_detach(leavers); });
    }
    error.rethrow();
    return ran_frame;
}

ScheduleState::Steps ScheduleState::take_leavers() {
    Steps leavers;
    if (!any_leaving_) {
        return leavers;
    }
    leavers.reserve(steps_.size());
    if (trace_ != nullptr) {
        trace_->learn_names(steps_);
    }
    plan_.reset();
    for (std::unique_ptr<StepRecord>& step : steps_) {
        if (step->leaving) {
            leavers.push_back(std::move(step));
        }
    }
    std::erase(steps_, nullptr);
    any_leaving_ = false;
    return leavers;
}

void ScheduleState::run_detach(const Steps& leavers) const {
    FirstError error;
    for (auto at = leavers.rbegin(); at != leavers.rend() && world_.find() != nullptr; ++at) {
        const StepRecord& step = **at;
        if (step.parts.on_remove && step.cursor != nullptr) {
            error.attempt([&] {
                RunningPass pass(core(), serial_closure(step.parts.on_remove));
                pass.claim();
                pass.run_part(0, [&] {
                    for (const Entity member : step.cursor->entities) {
                        pass.kernel().call_alone(member);
                    }
                });
                pass.finish();
            });
        }
        if (step.parts.on_detach) {
            error.attempt([&] { step.parts.on_detach(*core().owner); });
        }
    }
    error.rethrow();
}

void ScheduleState::add_callback(Transition transition, ExclusiveFn exclusive) {
    const std::lock_guard lock(mutex_);
    callbacks_[index(transition)].push_back(std::move(exclusive));
}

void ScheduleState::call_back(Transition transition) {
    std::unique_lock lock(mutex_);
    const std::vector<ExclusiveFn> callbacks = callbacks_[index(transition)];
    lock.unlock();
    FirstError error;
    error.attempt([&] {
        for (const ExclusiveFn& exclusive : callbacks) {
            exclusive(*core().owner);
        }
    });
    if (!callbacks.empty()) {
        error.attempt([&] { core().owner->insert_all(); });
    }
    error.rethrow();
}

ScheduleState::Lock::Lock(const StepLink& link) : state_(link.schedule.lock()) {
    if (state_ == nullptr) {
        throw Error("weft: this handle has no Schedule: it was default-built or moved from, or its "
                    "schedule has been destroyed");
    }
    lock_ = std::unique_lock(state_->mutex_);
    if (link.id != StepId::none) {
        const std::size_t place = place_of(link.id);
        if (place == steps().size()) {
            throw Error("weft: this step has been removed from its schedule");
        }
        step_ = steps()[place].get();
    }
}

/// One past the last if it is not here.
std::size_t ScheduleState::Lock::place_of(StepId id) const {
    return static_cast<std::size_t>(std::ranges::find(steps(), id, &StepRecord::id) -
                                    steps().begin());
}

std::size_t ScheduleState::Lock::end_of_group() const {
    std::size_t end = step_ != nullptr ? place_of(step_->id) : steps().size();
    while (end < steps().size() && steps()[end]->is_or_lies_in(step_->id)) {
        ++end;
    }
    return end;
}

void ScheduleState::Lock::require_idle() const {
    if (state_->running_) {
        throw Error("weft: cannot change " + (step_ != nullptr ? step_->title() : "a schedule") +
                    " during a frame, apart from enabling, disabling or removing a step");
    }
}

StepRecord& ScheduleState::Lock::edit() const {
    require_idle();
    state_->plan_.reset();
    return *step_;
}

StepLink ScheduleState::Lock::append(std::unique_ptr<StepRecord>& step) const {
    require_idle();
    state_->plan_.reset();
    const StepId id = state_->latest_id_ = static_cast<StepId>(index(state_->latest_id_) + 1);
    step->id = id;
    step->group = step_;
    Steps& all = state_->steps_;
    reserve_more(all, 1); // So that the caller keeps the step if this fails.
    all.insert(all.begin() + static_cast<std::ptrdiff_t>(end_of_group()), std::move(step));
    return {state_, id};
}

void ScheduleState::Lock::remove_step() {
    const auto leavers = std::span(steps()).first(end_of_group()).subspan(place_of(step_->id));
    for (const auto& step : leavers) {
        step->leaving = true;
    }
    state_->any_leaving_ = true;
    const Core* const world = state_->world_.find();
    if (!state_->running_ && (world == nullptr || !world->threads.current().holds_claim())) {
        const Steps taken = state_->take_leavers();
        lock_.unlock();
        state_->run_detach(taken);
    }
}

const StepRecord& ScheduleState::Lock::find(const StepLink& link, const StepRecord& asker) const {
    // Not by locking the link: that could make this thread destroy a schedule under this mutex.
    const bool ours = !link.schedule.owner_before(state_) && !state_.owner_before(link.schedule);
    const std::size_t place = ours ? place_of(link.id) : steps().size();
    if (place == steps().size()) {
        throw Error("weft: " + asker.title() + " was given a step, or its Capture, that " +
                    (ours ? "has been removed" : "is not of its schedule"));
    }
    return *steps()[place];
}

bool ScheduleState::Lock::follows(const StepRecord& earlier) const {
    return place_of(earlier.id) < place_of(step_->id) && !step_->is_or_lies_in(earlier.id);
}

bool ScheduleState::Lock::would_follow(const StepRecord& earlier) const {
    return place_of(earlier.id) < end_of_group();
}

void ScheduleState::Lock::confine(StepRecord& step, const Capture& ids,
                                  bool (Lock::*is_earlier)(const StepRecord&) const) const {
    for (const CaptureTerm& term : ids.terms_) {
        if (const auto* const set = std::get_if<IdSet>(&term)) {
            const SetArgument checked(core(), *set, "a step");
        } else if (const auto* const source = std::get_if<CaptureSource>(&term)) {
            if (const StepRecord& system = find(source->system, step);
                !(this->*is_earlier)(system)) {
                throw Error("weft: " + step.title() + " cannot use the Capture of " +
                            system.title() + ", which does not come before it");
            }
        }
    }
    std::vector<CaptureTerm> terms = step.input;
    terms.insert(terms.end(), ids.terms_.begin(), ids.terms_.end());
    if (!step.input.empty()) {
        terms.emplace_back(SetOperation::intersect);
    }
    step.input = std::move(terms);
}

} // namespace weft::detail
