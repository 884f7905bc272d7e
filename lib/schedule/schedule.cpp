#include "schedule/dot.hpp"
#include "schedule/schedule_state.hpp"
#include "schedule/trace.hpp"

#include <weft/schedule.hpp>

#include <algorithm>

namespace weft {

using namespace detail;
using Visit = Agenda::Visit;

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

Schedule::Schedule(World& world) : Schedule(std::make_shared<Agenda>(world)) {}

Schedule::Schedule(std::shared_ptr<Agenda> agenda)
    : StepList(StepLink{agenda}), agenda_(std::move(agenda)) {}

const std::shared_ptr<Agenda>& Schedule::agenda() const {
    if (agenda_ == nullptr) {
        throw Error("weft: this Schedule has been moved from");
    }
    return agenda_;
}

void Schedule::run(double dt) {
    agenda()->run(dt);
}

Schedule& Schedule::on(Transition transition, Errand errand) {
    agenda()->add_callback(transition, std::move(errand));
    return *this;
}

std::string Schedule::graph() const {
    const Visit visit(agenda());
    return to_dot(visit.core(), visit.plan());
}

void Schedule::record_timings(bool on) {
    Visit(agenda()).set_timing(on);
}

std::vector<StepTiming> Schedule::timings() const {
    const Visit visit(agenda());
    std::vector<StepTiming> timings;
    std::vector<std::size_t> open_groups;
    for (const auto& step : visit.steps()) {
        const StepTiming timing = own_timing(*step);
        open_groups.resize(timing.depth);
        for (const std::size_t group : open_groups) {
            timings[group].seconds += timing.seconds;
            timings[group].runs = std::max(timings[group].runs, timing.runs);
        }
        open_groups.push_back(timings.size());
        timings.push_back(timing);
    }
    timings.push_back(own_timing(visit.closing()));
    return timings;
}

void Schedule::start_trace(std::size_t most_events) {
    const Visit visit(agenda());
    visit.require_idle();
    visit.trace() = std::make_unique<Trace>(most_events);
}

std::string Schedule::finish_trace() {
    const Visit visit(agenda());
    visit.require_idle();
    std::unique_ptr<Trace>& trace = visit.trace();
    if (trace == nullptr) {
        throw Error("weft: this schedule has no trace to finish; call start_trace first");
    }
    trace->learn_names(visit.steps());
    std::string json = trace->to_json(visit.closing().name);
    trace.reset();
    return json;
}

} // namespace weft
