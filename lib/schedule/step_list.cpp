#include "schedule/agenda.hpp"
#include "schedule/bound_step.hpp"
#include "support/first_error.hpp"

#include <weft/schedule/step_list.hpp>

#include <algorithm>
#include <cmath>

namespace weft {

using namespace detail;
using Visit = Agenda::Visit;

namespace {

/// A step that is refused is destroyed by the caller, so that this happens outside the mutex.
StepLink append(const StepLink& group, std::unique_ptr<StepRecord>& step,
                const Capture* input = nullptr) {
    const Visit visit(group);
    if (input != nullptr) {
        visit.confine(*step, *input, &Visit::would_follow);
    }
    return visit.append(step);
}

} // namespace

System StepList::add_system(std::string name, SystemParts parts) const {
    Visit(group_).require_idle();
    Core& core = Visit(group_).core();
    auto step = std::make_unique<StepRecord>(StepKind::system, std::move(name));
    step->parts = std::move(parts);
    if (step->parts.filter) {
        step->filters.push_back(std::move(step->parts.filter));
    }
    static_cast<void>(access_of(core, *step));
    if (!step->parts.on_attach) {
        return System(append(group_, step));
    }
    step->parts.on_attach(*core.front);
    try {
        return System(append(group_, step));
    } catch (...) { // A frame has begun meanwhile, the group has gone, or there is no memory.
        if (step->parts.on_detach) {
            FirstError().attempt([&] { step->parts.on_detach(*core.front); });
        }
        throw;
    }
}

Step StepList::add_job(std::string name, JobBody body, const Capture* ids,
                       std::shared_ptr<IdSet> argument) const {
    const StepKind kind = body.routine ? StepKind::job : StepKind::world_job;
    auto step = std::make_unique<StepRecord>(kind, std::move(name));
    step->job = std::move(body);
    step->input_place = std::move(argument);
    static_cast<void>(access_of(Visit(group_).core(), *step));
    return Step(append(group_, step, ids));
}

Step StepList::remove_entities(const Capture& ids) const {
    auto step = std::make_unique<StepRecord>(StepKind::removal, "remove entities");
    return Step(append(group_, step, &ids));
}

Step StepList::commit() const {
    auto step = std::make_unique<StepRecord>(StepKind::commit, "commit");
    return Step(append(group_, step));
}

Group StepList::group(std::string name) const {
    auto step = std::make_unique<StepRecord>(StepKind::group, std::move(name));
    return Group(append(group_, step));
}

Group StepList::fixed_step(std::string name, double dt, int most_runs) const {
    auto group = std::make_unique<StepRecord>(StepKind::fixed_group, std::move(name));
    group->fixed_dt = dt;
    group->most_fixed_steps = most_runs;
    if (!std::isfinite(dt) || dt <= 0 || most_runs < 1) {
        throw Error("weft: " + group->title() + " needs a finite dt and a most_runs above 0, but " +
                    "dt is " + std::to_string(dt) + " and most_runs is " +
                    std::to_string(most_runs));
    }

    const Visit visit(group_);
    group->group = visit.step();
    if (const StepRecord* const outer = group->loop()) {
        throw Error("weft: " + group->title() + " cannot have a fixed step inside " +
                    outer->title() + ", which has one; use 'every' for a slower pace");
    }
    if (std::ranges::any_of(visit.steps(), [&](const auto& other) {
            return other->kind == StepKind::fixed_group && other->name == group->name;
        })) {
        throw Error("weft: this schedule already has a fixed-step group '" + group->name +
                    "', and the two would share a clock");
    }
    return Group(visit.append(group));
}

double Group::dropped_time() const {
    return Visit(link()).step()->dropped_time;
}

} // namespace weft
