#include "report.hpp"

namespace bench {
namespace {

constexpr std::array team_names{"weft", "weft_one_thread", "arrays", "entt", "flecs"};

std::string quoted(const std::string& text) {
    std::string out = "\"";
    for (const char c : text) {
        const bool special = c == '"' || c == '\\' || (c >= 0 && c < ' ');
        out += special ? format("\\u%04x", c) : std::string(1, c);
    }
    return out + '"';
}

template <class Range, class Write>
std::string joined(const Range& items, const char* separator, Write write) {
    std::string out;
    for (const auto& item : items) {
        out += (out.empty() ? "" : separator) + write(item);
    }
    return out;
}

std::string json_of(const std::optional<Spread>& s) {
    return s ? format(R"({"median": %.6g, "low": %.6g, "high": %.6g})", s->median, s->low, s->high)
             : "null";
}

std::string json_of(const Result& result) {
    const auto rounds_of = [](const auto& team) {
        return format(R"("%s": [)", team_names.at(static_cast<std::size_t>(team.first))) +
               joined(team.second, ", ", [](double figure) { return format("%.6g", figure); }) +
               ']';
    };
    const Case& c = result.of;
    return format(R"({"name": "%s", "entities": %zu, "unit": "%s", "must": %g, "goal": %g, )"
                  R"("same_state": %s,)",
                  c.name.c_str(), c.entities, c.work == Work::memory ? "bytes" : "seconds",
                  c.bars.peer, c.bars.goal, result.same_state ? "true" : "false") +
           "\n     \"best_peer\": " + json_of(result.ratio(result.best_peer())) +
           ",\n     \"best_peer_on_one_thread\": " + json_of(result.ratio_on_one_thread()) +
           ",\n     \"arrays\": " + json_of(result.ratio(Team::plain)) +
           ",\n     \"one_thread\": " + json_of(result.ratio(Team::weft_alone)) +
           ",\n     \"rounds\": {" + joined(result.teams, ", ", rounds_of) + "}}";
}

std::string json_of(const Check& check) {
    return R"({"name": )" + quoted(check.name) +
           format(R"(, "most": %g, "least": %g, "ratio": )", check.most, check.least) +
           json_of(check.ratio) + '}';
}

} // namespace

std::string as_json(const std::vector<std::string>& setting, const std::vector<Run>& runs) {
    const auto list = [](const auto& items) {
        return "[\n    " + joined(items, ",\n    ", [](auto& item) { return json_of(item); }) + ']';
    };
    const auto json_of_run = [&](const Run& run) {
        return format(R"({"threads": %d, "cases": )", run.threads) + list(run.results) +
               ",\n   \"checks\": " + list(run.checks) + '}';
    };
    return R"({"setting": [)" + joined(setting, ", ", quoted) + "],\n \"runs\": [\n  " +
           joined(runs, ",\n  ", json_of_run) + "]}\n";
}

} // namespace bench
