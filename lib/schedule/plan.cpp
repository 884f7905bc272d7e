#include "schedule/plan.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace weft::detail {

namespace {

bool depends(const FusedGroup& later, const FusedGroup& earlier) {
    return std::ranges::any_of(later.steps(), [&](const BoundStep* step) {
        return std::ranges::any_of(
            earlier.steps(), [&](const BoundStep* other) { return step->depends_on(*other); });
    });
}

/// FNV-1a. Files hold it, so it must not change.
std::uint64_t fingerprint_of_steps(std::span<const std::unique_ptr<StepRecord>> records) {
    std::uint64_t hash = 0xcbf2'9ce4'8422'2325;
    const auto absorb = [&](std::uint64_t word) { hash = (hash ^ word) * 0x100'0000'01b3; };
    for (const std::unique_ptr<StepRecord>& record : records) {
        absorb(index(record->kind));
        absorb(record->loop() != nullptr ? 1 : 0);
        absorb(record->parts.update ? record->parts.update.serial->captures : 0);
        absorb(record->name.size());
        for (const char letter : record->name) {
            absorb(static_cast<unsigned char>(letter));
        }
    }
    return hash;
}

} // namespace

PhaseGraph::PhaseGraph(std::span<BoundStep* const>& steps) {
    for (; !steps.empty(); steps = steps.subspan(1)) {
        if (!groups_.empty() && groups_.back().try_fuse(*steps[0])) {
            continue;
        }
        if (groups_.size() == tuning::most_overlapping) {
            break;
        }
        groups_.emplace_back(*steps[0]);
    }

    std::vector<TaskGraph::Node> nodes;
    bool is_chain = true;
    for (auto& predecessors : direct_predecessors(groups_.size(), [&](auto later, auto earlier) {
             return depends(groups_[later], groups_[earlier]);
         })) {
        const std::size_t i = nodes.size();
        is_chain &= i == 0 || std::ranges::count(predecessors, i - 1) > 0;
        nodes.push_back({std::move(predecessors), groups_[i].steps()[0]->on_main_thread()});
    }
    if (!is_chain) {
        graph_.emplace(std::move(nodes));
        costs_.resize(groups_.size());
        ends_.resize(groups_.size());
    }
}

void PhaseGraph::run(const FrameContext& frame) {
    const bool shakes = frame.core->workers.shakes();
    const bool has_choice =
        graph_ && (shakes || untimed_runs_left_-- <= 0) && frame.workers->concurrency() > 1;
    if (!has_choice) {
        untimed_runs_left_ = std::max(untimed_runs_left_, 0);
        for (FusedGroup& fused : groups_) {
            fused.run(frame);
        }
        return;
    }

    FrameContext in_task = frame;
    in_task.workers = &Workers::nested();
    const auto run_task = [&](std::size_t fused) { run_timed(in_task, fused); };
    if (!(worth_tasks_ || shakes) || !graph_->run(*frame.workers, run_task)) {
        for (std::size_t fused = 0; fused < groups_.size(); ++fused) {
            run_timed(frame, fused);
        }
    }
    update_costs();
}

void PhaseGraph::run_timed(const FrameContext& frame, std::size_t fused) {
    const Instant start = now();
    if (groups_[fused].run(frame)) {
        costs_[fused] = now() - start;
    }
}

/// Overlapping can gain at most the time that is not on the longest path.
void PhaseGraph::update_costs() {
    Nanoseconds total{};
    Nanoseconds longest{};
    for (std::size_t i = 0; i < groups_.size(); ++i) {
        Nanoseconds start{};
        for (const std::size_t predecessor : graph_->nodes()[i].predecessors) {
            start = std::max(start, ends_[predecessor]);
        }
        ends_[i] = start + costs_[i];
        longest = std::max(longest, ends_[i]);
        total += costs_[i];
    }
    worth_tasks_ = total - longest >= tuning::worth_overlapping;
    const bool cheap = static_cast<double>(total.count()) <
                       tuning::ns_worth_timing * static_cast<double>(groups_.size());
    untimed_runs_left_ = cheap && !worth_tasks_ ? tuning::untimed_runs : 0;
}

Plan::Plan(Core& core, std::span<const std::unique_ptr<StepRecord>> records, StepRecord& closing,
           ScheduleClock& clock)
    : closing_(&closing), clock_(&clock), fingerprint_(fingerprint_of_steps(records)) {
    std::map<const StepRecord*, BoundStep*> groups{{nullptr, nullptr}};
    for (const std::unique_ptr<StepRecord>& record : records) {
        groups[record.get()] = &steps_.emplace_back(core, clock, *record, groups.at(record->group));
        if (record->parts.init) {
            with_init_.push_back(record.get());
        }
        if (record->kind == StepKind::fixed_group) {
            fixed_groups_.push_back(record.get());
        }
    }
    divide_into_phases();
    connect_captures();
    find_timers(core);
}

void Plan::find_timers(Core& core) {
    for (const BoundStep& step : steps_) {
        const auto note = [&](std::span<const Parameter> parameters) {
            for (const Parameter& parameter : parameters) {
                const ChannelLog* const channel = channel_named_by(core, parameter);
                if (channel == nullptr || channel->type().tick == nullptr) {
                    continue;
                }
                const auto known = std::ranges::find_if(
                    timers_, [&](const auto& own) { return own.first == channel; });
                if (known == timers_.end()) {
                    timers_.emplace_back(channel, step.record().loop());
                } else if (known->second == nullptr) {
                    known->second = step.record().loop();
                }
            }
        };
        const auto note_closure = [&](const OwnedClosure& owned) {
            note(owned.serial->parameters);
        };
        step.record().for_each_closure(note_closure);
        std::ranges::for_each(step.record().conditions, note_closure);
        if (step.record().query.sorter != nullptr) {
            note(step.record().query.sorter->parameters());
        }
    }
}

void Plan::divide_into_phases() {
    std::size_t loop_phase = 0;
    for (std::size_t steps_done = 0; BoundStep & step : steps_) {
        ++steps_done;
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
        phases_.back().steps_done = steps_done;
        if (step.record().kind == StepKind::fixed_group) {
            loop_phase = phases_.size() - 1;
        }
    }
    for (Phase& phase : phases_) {
        for (std::span<BoundStep* const> rest = phase.steps;
             !rest.empty() && !rest[0]->runs_alone();) {
            phase.graphs.emplace_back(rest);
        }
    }
}

void Plan::connect_captures() {
    std::map<StepId, BoundStep*> sources;
    std::map<CaptureSlot*, Phase*> last_uses;

    const auto connect = [&](const CaptureSource& source, const StepRecord& user, Phase& phase) {
        const auto found = sources.find(source.system.id);
        if (found == sources.end()) { // It has been removed.
            return static_cast<const IdSet*>(nullptr);
        }
        CaptureSlot& slot = found->second->captures()[source.number];
        const StepRecord* const home = found->second->record().loop();
        if (user.loop() != nullptr && home != user.loop()) {
            throw Error("weft: " + user.title() + " lies in " + user.loop()->title() +
                        ", which has a fixed step, so the Capture of " +
                        found->second->record().title() +
                        " would serve several of its steps, or none; capture inside that group, or "
                        "attach a tag that the step detaches");
        }
        if (home != user.loop()) {
            return &slot.gathered();
        }
        last_uses[&slot] = &phase;
        return &slot.latest();
    };

    for (Phase& phase : phases_) {
        for (BoundStep* step : phase.steps) {
            const StepRecord& record = step->record();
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
            for (CaptureSlot& slot : step->captures()) {
                captures_.push_back(&slot);
                last_uses[&slot] = &phase;
            }
        }
    }
    for (const auto& [slot, phase] : last_uses) {
        phase->last_uses.push_back(slot);
    }
}

} // namespace weft::detail
