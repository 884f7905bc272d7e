#include "schedule/dot.hpp"

#include "schedule/plan.hpp"
#include "schedule/quoting.hpp"

#include <map>

namespace weft::detail {

namespace {

std::string node_of(const BoundStep& step) {
    return "step" + std::to_string(index(step.record().id));
}

void add_line(std::string& text, const std::string& line) {
    text += (text.empty() ? "" : "\n") + line;
}

std::string reasons(const Core& core, const BoundStep& later, const BoundStep& earlier) {
    std::string text;
    const Clash clash = clash_between(earlier.access(), later.access());
    clash.components.for_each([&](ComponentId id) { add_line(text, (*core.registry)[id].name); });
    clash.resources.for_each(
        [&](ComponentId id) { add_line(text, (*core.resources.types())[id].name); });
    if (later.uses_capture_of(earlier)) {
        add_line(text, "capture");
    }
    if (later.is_told_to_follow(earlier)) {
        add_line(text, "after");
    }
    if (text.empty() && later.on_main_thread() && earlier.on_main_thread()) {
        text = "main thread";
    }
    return text;
}

std::string node_line(const BoundStep& step) {
    const StepRecord& record = step.record();
    std::string notes;
    const auto note = [&](bool applies, const std::string& text) {
        notes += applies ? (notes.empty() ? "" : ", ") + text : "";
    };
    note(record.kind == StepKind::fixed_group, "fixed step");
    note(step.on_main_thread(), "main thread");
    note(record.serial && !step.on_main_thread(), "serial");
    note(record.query.sorter != nullptr, "sorted");
    note(!record.conditions.empty(), "conditional");
    note(record.period > 1, "every " + std::to_string(record.period));
    note(!record.enabled, "off");

    const char* const look = step.runs_alone()              ? ", style=filled, fillcolor=gray85"
                             : record.is_group()            ? ", shape=diamond"
                             : record.kind == StepKind::job ? ", style=rounded"
                                                            : "";
    return node_of(step) +
           " [label=" + dot_string(record.name + (notes.empty() ? "" : "\n(" + notes + ")")) +
           look + "];\n";
}

/// A fused run can cross the end of a group, so the two cannot both be clusters. Groups are, and a
/// fused run is drawn as a cluster in each group that it passes through.
class Nodes {
public:
    explicit Nodes(const Plan& plan) {
        for (const Plan::Phase& phase : plan.phases()) {
            for (const PhaseGraph& graph : phase.graphs) {
                for (const FusedGroup& fused : graph.groups()) {
                    const std::size_t number = fused.steps().size() > 1 ? ++fused_runs_ : 0;
                    for (const BoundStep* step : fused.steps()) {
                        run_of_[step] = number;
                    }
                }
            }
        }
        for (const BoundStep& step : plan.steps()) {
            add(step);
        }
        leave_all_but(nullptr);
    }

    [[nodiscard]] const std::string& text() const { return text_; }
    [[nodiscard]] bool fused(const BoundStep& a, const BoundStep& b) {
        return run_of_[&a] != 0 && run_of_[&a] == run_of_[&b];
    }

private:
    void add(const BoundStep& step) {
        const StepRecord& record = step.record();
        const std::size_t run = run_of_[&step];
        if (run != open_run_ || record.group != open_group_) {
            leave_all_but(record.group);
            if (run != 0) {
                open("fused run " + std::to_string(run), "style=filled; color=lightblue");
                open_run_ = run;
            }
        }
        if (record.is_group()) {
            open(record.name, "style=dashed; color=gray40");
            open_group_ = &record;
        }
        text_ += step.has_turn() ? node_line(step) : "";
    }

    void open(const std::string& label, const char* look) {
        text_ += "subgraph cluster" + std::to_string(++clusters_) +
                 " {\nlabel=" + dot_string(label) + "; labeljust=l; " + look + ";\n";
    }

    void leave_all_but(const StepRecord* group) {
        text_ += std::exchange(open_run_, 0) != 0 ? "}\n" : "";
        for (; open_group_ != group; open_group_ = open_group_->group) {
            text_ += "}\n";
        }
    }

    std::string text_;
    std::map<const BoundStep*, std::size_t> run_of_; ///< 0 unless it is fused.
    std::size_t fused_runs_ = 0;
    std::size_t clusters_ = 0;
    std::size_t open_run_ = 0;
    const StepRecord* open_group_ = nullptr;
};

} // namespace

std::string to_dot(const Core& core, const Plan& plan) {
    Nodes nodes(plan);
    std::string dot = "digraph schedule {\ngraph [fontname=Helvetica];\n"
                      "node [shape=box, fontname=Helvetica];\n"
                      "edge [fontname=Helvetica, fontsize=10];\n" +
                      nodes.text();

    std::vector<const BoundStep*> steps;
    std::vector<std::size_t> phase_of;
    for (std::size_t i = 0; i < plan.phases().size(); ++i) {
        steps.insert(steps.end(), plan.phases()[i].steps.begin(), plan.phases()[i].steps.end());
        phase_of.resize(steps.size(), i);
    }
    const auto predecessors = direct_predecessors(steps.size(), [&](auto later, auto earlier) {
        return phase_of[later] != phase_of[earlier] || steps[later]->depends_on(*steps[earlier]);
    });
    for (std::size_t later = 0; later < steps.size(); ++later) {
        for (const std::size_t earlier : predecessors[later]) {
            dot += node_of(*steps[earlier]) + " -> " + node_of(*steps[later]) +
                   " [label=" + dot_string(reasons(core, *steps[later], *steps[earlier])) +
                   (nodes.fused(*steps[later], *steps[earlier]) ? ", style=dotted" : "") + "];\n";
        }
    }
    return dot + "}\n";
}

} // namespace weft::detail
