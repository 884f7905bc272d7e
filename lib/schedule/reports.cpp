// A schedule as text for other tools: its trace as JSON, and its graph for Graphviz.

#include "schedule/plan.hpp"
#include "support/utf8.hpp"

#include <algorithm>
#include <map>

namespace weft::detail {

namespace {

constexpr std::string_view replacement = "\xef\xbf\xbd";

/// As `utf8_length`, but 0 for U+FFFE and U+FFFF, which would make Graphviz's XML ill-formed.
std::size_t character_length(std::string_view text) {
    const bool spoils_xml = text.starts_with("\xef\xbf\xbe") || text.starts_with("\xef\xbf\xbf");
    return spoils_xml ? 0 : utf8_length(text);
}

/// `escape` is given each ASCII character other than a quote or backslash.
template <class Escape>
std::string quoted(std::string_view text, std::size_t longest, Escape escape) {
    std::string out = "\"";
    while (!text.empty() && out.size() < longest) {
        const std::size_t length = character_length(text);
        if (length != 1) {
            out += length == 0 ? replacement : text.substr(0, length);
        } else if (text[0] == '"' || text[0] == '\\') {
            out += {'\\', text[0]};
        } else {
            out += escape(text[0]);
        }
        text.remove_prefix(length == 0 ? 1 : length);
    }
    return out + (text.empty() ? "\"" : "...\"");
}

/// From whole numbers, so that no locale has a say.
std::string microseconds(Nanoseconds time) {
    return std::to_string(time.count() / 1000) + '.' +
           std::to_string(1000 + time.count() % 1000).substr(1);
}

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
    if (text.empty() && later.may_share_state_with(earlier)) {
        text = "captured state";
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
    note(record.query.sorter != nullptr,
         record.query.sorter && record.query.sorter->is_shuffle() ? "shuffled" : "sorted");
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

std::string json_string(std::string_view text) {
    return quoted(text, std::string::npos, [](char c) -> std::string {
        constexpr std::string_view digits = "0123456789abcdef";
        const auto code = static_cast<unsigned char>(c);
        return c >= ' ' ? std::string{c}
                        : std::string("\\u00") + digits[code / 16] + digits[code % 16];
    });
}

std::string dot_string(std::string_view text) {
    // Graphviz fails on a very wide label, and decodes HTML entities in any.
    return quoted(text, 1000, [](char c) -> std::string {
        return c == '\n'  ? "\\n"
               : c == '&' ? "&amp;"
               : c < ' '  ? std::string(replacement)
                          : std::string{c};
    });
}

void Trace::learn_names(std::span<const std::unique_ptr<StepRecord>> steps) {
    for (const auto& step : steps) {
        names_.try_emplace(step->id, step->name);
    }
}

std::string Trace::to_json(const std::string& closing) const {
    const std::size_t kept = std::min<std::size_t>(count_, events_.size());
    std::vector<Event> events(events_.data(), events_.data() + kept);
    // A viewer wants a slice before those that it contains.
    std::ranges::stable_sort(events, {},
                             [](const Event& e) { return std::pair(e.start, -e.length); });

    std::string json = R"({"displayTimeUnit":"ms","otherData":{"dropped_events":)" +
                       std::to_string(count_ - kept) + "},\"traceEvents\":[\n" +
                       R"({"ph":"M","pid":1,"name":"process_name","args":{"name":"Weft"}})";
    std::map<std::thread::id, std::string> tracks;
    for (const Event& event : events) {
        const auto [track, is_new] =
            tracks.try_emplace(event.thread, std::to_string(tracks.size() + 1));
        const std::string place = R"("pid":1,"tid":)" + track->second;
        if (is_new) {
            json += ",\n{\"ph\":\"M\"," + place + R"(,"name":"thread_name","args":{"name":")" +
                    (event.slice == Slice::frame ? "main" : "worker") + "\"}}";
        }
        const bool is_frame = event.slice == Slice::frame;
        const std::string name = is_frame                     ? "frame"
                                 : event.step == StepId::none ? closing
                                                              : names_.at(event.step);
        const char* const category = is_frame                      ? "frame"
                                     : event.slice == Slice::fused ? "fused"
                                                                   : "step";
        json += ",\n{\"ph\":\"X\"," + place + ",\"name\":" + json_string(name) + R"(,"cat":")" +
                category + R"(","ts":)" + microseconds(event.start) +
                ",\"dur\":" + microseconds(event.length) + '}';
    }
    return json + "\n]}\n";
}

void for_each_edge(
    const Core& core, const Plan& plan,
    FunctionRef<void(const BoundStep& earlier, const BoundStep& later, const std::string& why)>
        visit) {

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
            visit(*steps[earlier], *steps[later], reasons(core, *steps[later], *steps[earlier]));
        }
    }
}

std::string to_dot(const Core& core, const Plan& plan) {
    Nodes nodes(plan);
    std::string dot = "digraph schedule {\ngraph [fontname=Helvetica];\n"
                      "node [shape=box, fontname=Helvetica];\n"
                      "edge [fontname=Helvetica, fontsize=10];\n" +
                      nodes.text();
    for_each_edge(
        core, plan, [&](const BoundStep& earlier, const BoundStep& later, const std::string& why) {
            dot += node_of(earlier) + " -> " + node_of(later) + " [label=" + dot_string(why) +
                   (nodes.fused(later, earlier) ? ", style=dotted" : "") + "];\n";
        });
    return dot + "}\n";
}

} // namespace weft::detail
