#include "schedule/schedule_state.hpp"

#include "schedule/plan.hpp"

#include <weft/schedule.hpp>

#include <algorithm>
#include <cmath>

namespace weft::detail {

/// Marks the schedule as running, and at the end takes out the steps that asked to leave meanwhile.
class ScheduleState::Running : NonCopyable {
public:
    Running(ScheduleState& schedule, Steps& removed) : state_(&schedule), removed_(&removed) {
        const std::lock_guard lock(schedule.mutex_);
        schedule.plan().read_switches();
        timed_ = schedule.timing_ || schedule.trace_ != nullptr;
        schedule.running_ = true;
    }
    ~Running() {
        const std::lock_guard lock(state_->mutex_);
        state_->running_ = false;
        try {
            *removed_ = state_->take_removed();
        } catch (const std::bad_alloc&) { // They are switched off, and go after a later frame.
        }
    }

    [[nodiscard]] bool timed() const { return timed_; }

private:
    ScheduleState* state_;
    Steps* removed_;
    bool timed_ = false;
};

ScheduleState::ScheduleState(const World& world, std::string clock)
    : world_(world), clock_(std::move(clock)) {}

ScheduleState::~ScheduleState() {
    plan_.reset();
    try {
        run_detach(steps_);
    } catch (...) { // A destructor has nobody to tell.
    }
}

Plan& ScheduleState::plan() {
    if (plan_ == nullptr) {
        plan_ = std::make_unique<Plan>(core(), steps_, closing_, clock_);
    }
    return *plan_;
}

bool ScheduleState::run(double dt, const std::atomic<bool>* state_change,
                        FunctionRef<bool()> may_start) {
    Core& world = core();
    ThreadState& thread = require_outside(world, "Schedule::run");
    if (thread.is_in_step()) {
        throw Error("weft: Schedule::run was called by a job; put the steps in a group, or run the "
                    "schedules one after the other");
    }
    if (!std::isfinite(dt) || dt < 0) {
        throw Error("weft: Schedule::run takes a dt of 0 or more, not " + std::to_string(dt));
    }

    Steps removed;
    FirstError error;
    bool ran_frame = true;
    error.attempt([&] {
        // Before the claim: if it drops values, their destructors may call the world.
        PassCommands held;
        const WorldHold hold(world, thread);
        if (!may_start()) {
            ran_frame = false;
            return;
        }
        const Running running(*this, removed);
        ran_frame = plan_->run(
            {&world, &world.workers, running.timed(), trace_.get(), state_change}, held, dt);
    });
    if (!removed.empty()) {
        error.attempt([&] { run_detach(removed); });
    }
    error.rethrow();
    return ran_frame;
}

bool ScheduleState::is_half_run() const {
    Core& world = core();
    const StructuralCall call(world, "StateStack");
    return world.unfinished_frame && world.unfinished_frame->clock == clock_;
}

ScheduleState::Steps ScheduleState::take_removed() {
    Steps removed;
    if (!any_leaving_) {
        return removed;
    }
    removed.reserve(steps_.size());
    if (trace_ != nullptr) {
        trace_->learn_names(steps_);
    }
    plan_.reset();
    for (std::unique_ptr<StepRecord>& step : steps_) {
        if (step->leaving) {
            by_id_.erase(step->id);
            removed.push_back(std::move(step));
        }
    }
    std::erase(steps_, nullptr);
    number_steps_from(0);
    any_leaving_ = false;
    return removed;
}

void ScheduleState::number_steps_from(std::size_t first) noexcept {
    for (std::size_t i = first; i < steps_.size(); ++i) {
        steps_[i]->position = i;
    }
}

void ScheduleState::run_detach(const Steps& removed) const {
    FirstError error;
    for (auto at = removed.rbegin(); at != removed.rend() && world_.find() != nullptr; ++at) {
        const StepRecord& step = **at;
        if (step.parts.on_remove && step.cursor != nullptr) {
            error.attempt([&] {
                ClaimedPass pass(core(), step.parts.on_remove.closure(Threading::serial),
                                 Threading::serial);
                pass.run_part({}, 0, [&] {
                    for (const auto* list : {&step.cursor->departed, &step.cursor->entities}) {
                        for (const Entity member : *list) {
                            pass.kernel().call_alone(member);
                        }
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
        error.attempt([&] { commit_callbacks(); });
    }
    error.rethrow();
}

/// As at the end of its frames, a named schedule leaves nothing that hooks stage to another clock.
void ScheduleState::commit_callbacks() const {
    Core& world = core();
    ThreadCommands& staged = world.threads.current().thread_commands();
    int commits = 0;
    do {
        if (++commits > most_commits_in_a_row) {
            throw Error("weft: a callback of the schedule '" + clock_ +
                        "' cannot end, since hooks keep staging more work");
        }
        staged.close(*world.queue);
        world.owner->insert_all();
    } while (!clock_.empty() && staged.has_writer_for(*world.queue));
}

ScheduleState::Lock::Lock(const StepLink& link) : state_(link.schedule.lock()) {
    if (state_ == nullptr) {
        throw Error("weft: this handle has no Schedule: it was default-built or moved from, or its "
                    "schedule has been destroyed");
    }
    lock_ = std::unique_lock(state_->mutex_);
    if (link.id != StepId::none) {
        step_ = step_for(link.id);
        if (step_ == nullptr) {
            throw Error("weft: this step has been removed from its schedule");
        }
    }
}

StepRecord* ScheduleState::Lock::step_for(StepId id) const {
    const auto found = state_->by_id_.find(id);
    return found != state_->by_id_.end() ? found->second : nullptr;
}

std::size_t ScheduleState::Lock::end_of_group() const {
    if (step_ == nullptr) {
        return steps().size();
    }
    const auto is_inside = [&](const auto& step) { return step->is_or_lies_in(step_->id); };
    const auto rest = std::span(steps()).subspan(step_->position);
    return step_->position +
           static_cast<std::size_t>(std::ranges::partition_point(rest, is_inside) - rest.begin());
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
    state_->by_id_.emplace(id, step.get());
    const std::size_t position = end_of_group();
    all.insert(all.begin() + static_cast<std::ptrdiff_t>(position), std::move(step));
    state_->number_steps_from(position);
    return {state_, id};
}

void ScheduleState::Lock::remove_step() {
    const auto removed = std::span(steps()).first(end_of_group()).subspan(step_->position);
    for (const auto& step : removed) {
        step->leaving = true;
    }
    state_->any_leaving_ = true;
    const Core* const world = state_->world_.find();
    const ThreadState* const thread = world != nullptr ? &world->threads.current() : nullptr;
    if (!state_->running_ &&
        (thread == nullptr || (!thread->is_in_step() && thread->may_call(world)))) {
        const Steps taken = state_->take_removed();
        lock_.unlock();
        state_->run_detach(taken);
    }
}

const StepRecord& ScheduleState::Lock::find(const StepLink& link, const StepRecord& asker) const {
    // Not by locking the link: that could make this thread destroy a schedule under this mutex.
    const bool ours = !link.schedule.owner_before(state_) && !state_.owner_before(link.schedule);
    const StepRecord* const found = ours ? step_for(link.id) : nullptr;
    if (found == nullptr) {
        throw Error("weft: " + asker.title() + " was given a step, or its Capture, that " +
                    (ours ? "has been removed" : "is not of its schedule"));
    }
    return *found;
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

namespace weft {

using namespace detail;
using Lock = ScheduleState::Lock;

namespace {

StepTiming own_timing(const StepRecord& step) {
    StepTiming timing{step.name, 0, step.is_group(), step.timed_runs,
                      static_cast<double>(step.timed_ns) * 1e-9};
    for (const StepRecord* group = step.group; group != nullptr; group = group->group) {
        ++timing.depth;
    }
    return timing;
}

} // namespace

Schedule::Schedule(World& world) : Schedule(std::make_shared<ScheduleState>(world, "")) {}

Schedule::Schedule(World& world, const std::string& name)
    : Schedule(std::make_shared<ScheduleState>(world, name)) {
    if (name.empty()) {
        throw Error("weft: the name of a Schedule is empty; leave it out to use the frame clock");
    }
}

Schedule::Schedule(std::shared_ptr<ScheduleState> schedule)
    : StepList(StepLink{schedule}), state_(std::move(schedule)) {}

const std::shared_ptr<ScheduleState>& Schedule::state() const {
    if (state_ == nullptr) {
        throw Error("weft: this Schedule has been moved from");
    }
    return state_;
}

void Schedule::run(double dt) {
    state()->run(dt);
}

Schedule& Schedule::on(Transition transition, ExclusiveFn exclusive) {
    state()->add_callback(transition, std::move(exclusive));
    return *this;
}

std::string Schedule::graph() const {
    const Lock lock(state());
    return to_dot(lock.core(), lock.plan());
}

void Schedule::record_timings(bool on) {
    Lock(state()).set_timing(on);
}

std::vector<StepTiming> Schedule::timings() const {
    const Lock lock(state());
    std::vector<StepTiming> timings;
    std::vector<std::size_t> open_groups;
    for (const auto& step : lock.steps()) {
        const StepTiming timing = own_timing(*step);
        open_groups.resize(timing.depth);
        for (const std::size_t group : open_groups) {
            timings[group].seconds += timing.seconds;
            timings[group].runs = std::max(timings[group].runs, timing.runs);
        }
        open_groups.push_back(timings.size());
        timings.push_back(timing);
    }
    timings.push_back(own_timing(lock.closing()));
    return timings;
}

void Schedule::start_trace(std::size_t most_events) {
    const Lock lock(state());
    lock.require_idle();
    lock.trace() = std::make_unique<Trace>(most_events);
}

std::string Schedule::finish_trace() {
    const Lock lock(state());
    lock.require_idle();
    std::unique_ptr<Trace>& trace = lock.trace();
    if (trace == nullptr) {
        throw Error("weft: this schedule has no trace to finish; call start_trace first");
    }
    trace->learn_names(lock.steps());
    std::string json = trace->to_json(lock.closing().name);
    trace.reset();
    return json;
}

} // namespace weft
