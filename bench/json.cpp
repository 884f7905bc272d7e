#include "report.hpp"

#include <nlohmann/json.hpp>

namespace bench {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const std::optional<Spread>& s) {
    return s ? Json{{"median", s->median}, {"low", s->low}, {"high", s->high}} : Json();
}

Json json_of(const Result& result) {
    constexpr std::array team_names{"weft", "weft_one_thread", "arrays", "entt", "flecs"};
    Json rounds;
    for (const auto& [team, figures] : result.teams) {
        rounds[team_names.at(static_cast<std::size_t>(team))] = figures;
    }
    const Case& c = result.of;
    return {{"name", c.name},
            {"entities", c.entities},
            {"unit", c.work == Work::memory ? "bytes" : "seconds"},
            {"must", c.bars.peer},
            {"goal", c.bars.goal},
            {"same_state", result.same_state},
            {"best_peer", json_of(result.ratio(result.best_peer()))},
            {"best_peer_on_one_thread", json_of(result.ratio_on_one_thread())},
            {"arrays", json_of(result.ratio(Team::plain))},
            {"one_thread", json_of(result.ratio(Team::weft_alone))},
            {"rounds", rounds}};
}

Json json_of(const Check& check) {
    return {{"name", check.name},
            {"most", check.most},
            {"least", check.least},
            {"ratio", json_of(check.ratio)}};
}

} // namespace

std::string as_json(const std::vector<std::string>& setting, const std::vector<Run>& runs) {
    const auto list = [](const auto& items) {
        Json all = Json::array();
        for (const auto& item : items) {
            all.push_back(json_of(item));
        }
        return all;
    };
    Json report{{"setting", setting}, {"runs", Json::array()}};
    for (const Run& run : runs) {
        report["runs"].push_back(
            {{"threads", run.threads}, {"cases", list(run.results)}, {"checks", list(run.checks)}});
    }
    return report.dump(1) + '\n';
}

} // namespace bench
