#include "schedule/dot.hpp"
#include "schedule/schedule_state.hpp"
#include "schedule/trace.hpp"

#include <weft/schedule.hpp>

#include <algorithm>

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

Schedule::Schedule(World& world) : Schedule(std::make_shared<ScheduleState>(world)) {}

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
