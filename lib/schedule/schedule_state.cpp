#include "schedule/schedule_state.hpp"

#include "commit/commit.hpp"
#include "schedule/plan.hpp"

#include <weft/schedule.hpp>

#include <algorithm>
#include <cmath>

namespace weft::detail {

namespace {

/// Tells the systems among these that they have left, and rethrows the first exception.
void run_detach(const WorldLink& world, const ScheduleState::Steps& removed) {
    FirstError error;
    for (auto at = removed.rbegin(); at != removed.rend() && world.find() != nullptr; ++at) {
        const StepRecord& step = **at;
        if (step.parts.on_remove && step.cursor != nullptr) {
            error.attempt([&] {
                ClaimedPass pass(*world.find(), step.parts.on_remove.closure(Threading::serial),
                                 Threading::serial);
                pass.run_part({}, 0, [&] {
                    for (const auto* list : {&step.cursor->departed, &step.cursor->members}) {
                        for (const Entity member : *list) {
                            KernelCall(pass.bound()).run_alone(member);
                        }
                    }
                });
                pass.finish();
            });
        }
        if (step.parts.on_detach) {
            error.attempt([&] { run_exclusive(world.core("Schedule"), step.parts.on_detach); });
        }
    }
    error.rethrow();
}

/// Whether the thread is running a step of that world's simulation.
bool is_simulating(const ThreadState& thread, const Core& world) {
    const bool is_in_frame = thread.frame_world == &world ||
                             (thread.callback != nullptr && thread.callback->world == &world &&
                              thread.callback->step != nullptr);
    return is_in_frame && !world.frame->is_local();
}

/// What the steps of one schedule must not share unless they are numbered. Fixed-step groups are
/// numbered apart from other steps.
std::string key_scope(const StepRecord& step) {
    const StepRecord* const loop = step.loop();
    return (step.kind == StepKind::fixed_group ? ""
            : loop != nullptr                  ? loop->key.step + '\1'
                                               : "\2") +
           ('\0' + step.name);
}

std::string path_scope(const StepRecord& step) {
    return (step.group != nullptr ? step.group->path : "") + '\1' + step.name;
}

} // namespace

/// Marks the schedule as running, and at the end takes out the steps that asked to leave meanwhile.
class ScheduleState::Running : NonCopyable {
public:
    Running(ScheduleState& schedule, Steps& removed) : state_(&schedule), removed_(&removed) {
        const std::lock_guard lock(schedule.mutex_);
        static_cast<void>(schedule.plan());
        if (!std::exchange(schedule.is_rewound_to_frame_, false)) {
            schedule.read_switches();
        }
        schedule.has_run_ = true;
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

ScheduleState::ScheduleState(const World& world, std::string name, bool is_local) : world_(world) {
    clock_.name = std::move(name);
    if (is_local) {
        clock_.local.emplace();
        clock_.key =
            std::string("\0local ", 7) + std::to_string(reinterpret_cast<std::uintptr_t>(this));
        return;
    }
    clock_.number = core().clocks.add_schedule(clock_.name);
    try {
        clock_.key = NumberedNames::key(clock_.name, clock_.number);
    } catch (...) {
        core().clocks.remove_schedule(clock_.name, clock_.number);
        throw;
    }
}

std::shared_ptr<ScheduleState> ScheduleState::make(const World& world, std::string name,
                                                   bool is_local) {
    auto schedule = std::make_shared<ScheduleState>(world, std::move(name), is_local);
    if (!is_local) {
        start_recording(schedule);
    }
    return schedule;
}

ScheduleState::~ScheduleState() {
    await_recorder(true);
    plan_.reset();
    Core* const world = world_.find();
    if (world == nullptr) {
        return;
    }
    if (is_local()) {
        world->channels.forget(clock_.key);
    } else {
        world->clocks.remove_schedule(clock_.name, clock_.number);
    }
    const ThreadState& thread = world->threads.current();
    const auto has_to_be_told = [](const auto& step) {
        return step->parts.on_detach || step->parts.on_remove;
    };
    try {
        if (thread.callback == nullptr &&
            (thread.held_world == nullptr || thread.held_world == world)) {
            run_detach(world_, steps_);
        } else if (std::ranges::any_of(steps_, has_to_be_told)) {
            world->postponed.add([link = world_, steps = std::make_shared<Steps>(std::move(
                                                     steps_))] { run_detach(link, *steps); });
        }
    } catch (...) { // A destructor has nobody to tell.
    }
}

std::optional<StackMemory::State> ScheduleState::name_in(const Core& core) {
    const std::lock_guard lock(mutex_);
    if (world_.find() != &core) {
        return std::nullopt;
    }
    return StackMemory::State{is_local(), is_local() ? clock_.name : clock_.key};
}

void ScheduleState::succeed(ScheduleState& old) {
    const std::scoped_lock lock(mutex_, old.mutex_);
    if (has_run_ || running_ || old.running_ || is_local() || old.is_local() ||
        clock_.name != old.clock_.name || world_.find() == nullptr ||
        world_.find() != old.world_.find()) {
        return;
    }
    std::vector<std::vector<Reading>> readings; // First, since this can fail.
    readings.reserve(steps_.size());
    for (const std::unique_ptr<StepRecord>& step : steps_) {
        readings.push_back(readings_of(*step, old.clock_.key));
    }
    plan_.reset();
    std::swap(clock_, old.clock_);
    core().channels.forget(old.clock_.key);
    for (std::size_t i = 0; i < steps_.size(); ++i) {
        steps_[i]->readings = std::move(readings[i]);
    }
}

std::vector<Reading> ScheduleState::readings_of(const StepRecord& step,
                                                const std::string& clock) const {
    Core& world = core();
    if (world.channels.empty()) {
        return {};
    }
    if (step.kind == StepKind::world_job) {
        world.channels.expect_job({clock, step.key}, is_local());
    }
    std::vector<Reading> readings;
    const auto join = [&](std::span<const Parameter> parameters, bool is_condition) {
        for (const Parameter& parameter : parameters) {
            ChannelLog* const channel = channel_named_by(world, parameter);
            if (channel != nullptr && (!is_local() || channel->resource().is_local())) {
                world.channels.note_named(channel->resource().id);
            }
            if (channel != nullptr && parameter.role == Role::resource &&
                std::ranges::count(readings, channel, &Reading::channel) == 0) {
                readings.push_back({channel,
                                    world.channels.reader(*channel, {clock, step.key}, is_local()),
                                    is_condition});
            }
        }
    };
    step.for_each_closure(
        [&](const OwnedClosure& owned) { join(owned.serial->parameters, false); });
    if (step.query.sorter != nullptr) {
        join(step.query.sorter->parameters(), false);
    }
    for (const OwnedClosure& condition : step.conditions) {
        join(condition.serial->parameters, true);
    }
    return readings;
}

void ScheduleState::read_switches() {
    for (const std::unique_ptr<StepRecord>& step : steps_) {
        step->is_on = step->enabled && !step->leaving;
    }
}

void ScheduleState::release_names(const StepRecord& step) noexcept {
    if (Core* const world = world_.find()) {
        world->channels.forget(clock_.key, &step.key);
    }
    keys_.release(step.key_scope, step.key_number);
    paths_.release(step.path_scope, step.path_number);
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
    ThreadState& thread = begin_structural_call(world, "Schedule::run");
    if (thread.is_in_step()) {
        throw Error("weft: Schedule::run was called by a job; put the steps in a group, or run the "
                    "schedules one after the other");
    }
    if (!std::isfinite(dt) || dt < 0) {
        throw Error("weft: Schedule::run takes a dt of 0 or more, not " + std::to_string(dt));
    }

    FrameObserver* const observer = observer_;
    if (observer == nullptr || !observer->is_awake) [[likely]] {
        return run_frame(thread, dt, state_change, may_start, nullptr);
    }
    const Schedule handle(shared_from_this());
    Observation observation{observer, &handle, observer->before_frame(handle)};
    const bool ran_frame = run_frame(thread, dt, state_change, may_start, &observation);
    if (ran_frame) {
        observer->after_frame(handle, observation.time);
    }
    return ran_frame;
}

void ScheduleState::observe(std::shared_ptr<FrameObserver> observer) {
    const std::lock_guard lock(mutex_);
    FrameObserver* const next = observer.get();
    if (next != nullptr && std::ranges::count(kept_observers_, observer) == 0) {
        kept_observers_.push_back(std::move(observer));
    }
    observer_ = next;
}

bool ScheduleState::run_frame(ThreadState& thread, double dt, const std::atomic<bool>* state_change,
                              FunctionRef<bool()> may_start, Observation* observation) {
    Core& world = core();
    const bool wants_timings = observation != nullptr && observation->wishes.timings;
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
        if (world.unclaimed_memories != nullptr && !is_local()) {
            claim_memories();
        }
        const Running running(*this, removed);
        const auto read_again = [&] {
            const std::lock_guard lock(mutex_);
            read_switches();
        };
        ran_frame = plan_->run({&world, &world.workers, running.timed() || wants_timings,
                                trace_.get(), state_change, read_again, observation},
                               held, dt);
    });
    if (!removed.empty()) {
        await_recorder();
        error.attempt([&] { run_detach(world_, removed); });
    }
    error.rethrow();
    return ran_frame;
}

bool ScheduleState::is_half_run() const {
    Core& world = core();
    const StructuralCall call(world, "StateStack");
    return world.unfinished_frame && world.unfinished_frame->clock == clock_.key;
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
            release_names(*step);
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

void ScheduleState::add_callback(Transition transition, ExclusiveFn exclusive) {
    const std::lock_guard lock(mutex_);
    callbacks_[index(transition)].push_back(std::move(exclusive));
}

Core* ScheduleState::world_with_callbacks() {
    const std::lock_guard lock(mutex_);
    return std::ranges::all_of(callbacks_, &std::vector<ExclusiveFn>::empty) ? nullptr
                                                                             : world_.find();
}

void ScheduleState::call_back(Transition transition) {
    std::unique_lock lock(mutex_);
    const std::vector<ExclusiveFn> callbacks = callbacks_[index(transition)];
    lock.unlock();
    if (callbacks.empty()) {
        return;
    }
    const WorldHold hold(core(), core().threads.current());
    FirstError error;
    error.attempt([&] {
        for (const ExclusiveFn& exclusive : callbacks) {
            run_exclusive(core(), exclusive);
        }
    });
    error.attempt(
        [&] { commit_until_settled(core(), [&] { return "a callback of " + clock_.title(); }); });
    error.rethrow();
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
    step->key_scope = key_scope(*step);
    step->path_scope = path_scope(*step);
    step->key_number = state_->keys_.take(step->key_scope);
    step->path_number = state_->paths_.take(step->path_scope);
    const StepRecord* const loop = step->loop();
    step->key = {loop != nullptr ? std::optional(loop->key.step) : std::nullopt,
                 NumberedNames::key(step->name, step->key_number)};
    step->path = NumberedNames::key(step->path_scope, step->path_number);
    try {
        state_->join_channels(*step);
        state_->by_id_.emplace(id, step.get());
    } catch (...) {
        state_->release_names(*step);
        throw;
    }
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
    state_->removals_in_frames_ += thread != nullptr && is_simulating(*thread, *world) ? 1U : 0U;
    if (!state_->running_ &&
        (thread == nullptr || (!thread->is_in_step() && thread->may_call(world)))) {
        const Steps taken = state_->take_removed();
        lock_.unlock();
        state_->await_recorder();
        run_detach(state_->world_, taken);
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

const std::string& checked_name(const std::string& name) {
    if (name.empty()) {
        throw Error("weft: the name of a Schedule is empty; leave it out instead");
    }
    return name;
}

} // namespace

Schedule::Schedule(World& world) : Schedule(ScheduleState::make(world, "", false)) {}

Schedule::Schedule(World& world, const std::string& name)
    : Schedule(ScheduleState::make(world, checked_name(name), false)) {}

Schedule::Schedule(World& world, LocalMode /*local*/)
    : Schedule(ScheduleState::make(world, "", true)) {}

Schedule::Schedule(World& world, const std::string& name, LocalMode /*local*/)
    : Schedule(ScheduleState::make(world, checked_name(name), true)) {}

// NOLINTNEXTLINE(performance-noexcept-move-constructor): taking over a clock needs memory.
Schedule& Schedule::operator=(Schedule&& other) {
    if (this != &other && state_.use_count() == 1 && other.state_ != nullptr) {
        other.state_->succeed(*state_);
    }
    std::shared_ptr<ScheduleState> incoming = std::move(other.state_);
    StepList::operator=(std::move(other));
    state_ = std::move(incoming);
    return *this;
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

std::vector<StepEdge> Schedule::edges() const {
    const Lock lock(state());
    std::vector<StepEdge> edges;
    for_each_edge(lock.core(), lock.plan(),
                  [&](const BoundStep& earlier, const BoundStep& later, const std::string& why) {
                      edges.push_back({earlier.record().position, later.record().position, why});
                  });
    return edges;
}

const std::string& Schedule::name() const {
    return state()->name();
}

World& Schedule::world() const {
    return *state()->core().owner;
}

void Schedule::observe(std::shared_ptr<FrameObserver> observer) {
    state()->observe(std::move(observer));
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
