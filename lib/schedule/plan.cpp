#include "schedule/plan.hpp"

#include <map>

namespace weft::detail {

Plan::Plan(Core& core, std::span<const std::unique_ptr<StepRecord>> records, StepRecord& closing)
    : closing_(&closing),
      time_(typed<Time>(core.resources.value(core.resources.id_of(resource_type<Time>)))) {
    std::map<const StepRecord*, const BoundStep*> groups{{nullptr, nullptr}};
    for (const std::unique_ptr<StepRecord>& record : records) {
        groups[record.get()] = &steps_.emplace_back(core, *record, groups.at(record->group));
        if (record->parts.init) {
            to_initialise_.push_back(record.get());
        }
    }
    divide_into_phases();
    connect_captures();
}

void Plan::divide_into_phases() {
    std::size_t loop_phase = 0;
    for (BoundStep& step : steps_) {
        const StepRecord* const loop = step.record().loop();
        (loop != nullptr ? phases_[loop_phase].loop_steps : outer_steps_).push_back(&step);
        if (!step.has_turn()) {
            continue;
        }
        const BoundStep* const previous = phases_.empty() ? nullptr : phases_.back().steps[0];
        if (previous == nullptr || previous->runs_alone() || step.runs_alone() ||
            previous->record().loop() != loop) {
            phases_.emplace_back();
            phases_[loop_phase].loop_length += loop != nullptr ? 1 : 0;
        }
        phases_.back().steps.push_back(&step);
        if (step.record().kind == StepKind::fixed_group) {
            loop_phase = phases_.size() - 1;
        }
    }
    for (Phase& phase : phases_) {
        if (!phase.steps[0]->runs_alone()) {
            phase.weave = std::make_unique<Weave>(phase.steps);
        }
    }
}

void Plan::connect_captures() {
    std::map<StepId, BoundStep*> sources;
    std::map<Yield*, Phase*> last_uses;
    Phase* loop_phase = nullptr;

    const auto connect = [&](const CaptureSource& source, const StepRecord& user, Phase& phase) {
        const auto found = sources.find(source.system.id);
        if (found == sources.end()) { // It has been removed.
            return static_cast<const IdSet*>(nullptr);
        }
        Yield& yield = found->second->yields()[source.number];
        const StepRecord* const home = found->second->record().loop();
        if (home != nullptr && home != user.loop()) {
            return &yield.gathered();
        }
        last_uses[&yield] = home == user.loop() ? &phase : loop_phase;
        return &yield.latest();
    };

    for (Phase& phase : phases_) {
        for (BoundStep* step : phase.steps) {
            const StepRecord& record = step->record();
            loop_phase = record.kind == StepKind::fixed_group ? &phase : loop_phase;
            for (const CaptureTerm& term : record.input) {
                if (const auto* const source = std::get_if<CaptureSource>(&term)) {
                    step->input().add(connect(*source, record, phase));
                } else if (const auto* const set = std::get_if<IdSet>(&term)) {
                    step->input().add(set);
                } else {
                    step->input().add(std::get<SetOperation>(term));
                }
            }
            sources[record.id] = step;
            for (Yield& yield : step->yields()) {
                yields_.push_back(&yield);
                last_uses[&yield] = &phase;
            }
        }
    }
    for (const auto& [yield, phase] : last_uses) {
        phase->last_uses.push_back(yield);
    }
}

void Plan::read_switches() {
    for (BoundStep& step : steps_) {
        step.read_switch();
    }
}

} // namespace weft::detail
