#include "contenders.hpp"

#include "everyday.hpp"
#include "propagation.hpp"
#include "toggling.hpp"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/version.h>

#include <fstream>
#include <set>

namespace bench {
namespace {

/// Its figure is the time that the compiler takes over that library's program.
Contender compiler_for(Team team, const std::vector<std::string>& arguments) {
    return {team, [=](const Case& c) {
                return c.work == Work::compile
                           ? Trial{[=] { compile(arguments); }, [] { return Checksum{}; }}
                           : Trial{};
            }};
}

template <class Enter>
Contender whole_worlds(Team team, Enter enter) {
    return {team, [=](const Case& c) {
                return c.is_everyday() || c.toggles() || c.work == Work::propagate ? Trial{}
                                                                                   : enter(c);
            }};
}

Contender everyday_calls(Team team, Trial (*enter)(const Case&)) {
    return {team,
            [=](const Case& c) { return c.is_everyday() && !c.toggles() ? enter(c) : Trial{}; }};
}

template <class Enter>
Contender toggled_components(Team team, Enter enter) {
    return {team, [=](const Case& c) { return c.toggles() ? enter(c) : Trial{}; }};
}

template <class Enter>
Contender trees(Team team, Enter enter) {
    return {team, [=](const Case& c) { return c.work == Work::propagate ? enter(c) : Trial{}; }};
}

std::string processor() {
    std::ifstream info("/proc/cpuinfo");
    for (std::string line; std::getline(info, line);) {
        if (line.starts_with("model name") && line.find(": ") != std::string::npos) {
            return line.substr(line.find(": ") + 2);
        }
    }
    return "An unknown processor";
}

} // namespace

std::vector<Contender> find_contenders([[maybe_unused]] int threads) {
    std::vector<Contender> all{
        whole_worlds(Team::weft, [](const Case& c) { return weft_trial(c, std::nullopt); }),
        everyday_calls(Team::weft, weft_everyday_trial),
        toggled_components(Team::weft,
                           [](const Case& c) {
                               return weft_toggling_trial(c, c.is_everyday() ? std::optional(1)
                                                                             : std::nullopt);
                           }),
        toggled_components(
            Team::weft_alone,
            [](const Case& c) { return c.is_everyday() ? Trial{} : weft_toggling_trial(c, 1); }),
        whole_worlds(Team::weft_alone, [](const Case& c) { return weft_trial(c, 1); }),
        trees(Team::weft, [](const Case& c) { return weft_propagation_trial(c, std::nullopt); }),
        trees(Team::weft_alone, [](const Case& c) { return weft_propagation_trial(c, 1); }),
        whole_worlds(Team::plain, plain_trial),
        compiler_for(Team::weft, {WEFT_BENCH_WEFT}),
    };
#ifdef WEFT_BENCH_ENTT
    for (const EnttForm form : {EnttForm::views, EnttForm::groups}) {
        all.push_back(whole_worlds(Team::entt, [=](const Case& c) { return entt_trial(c, form); }));
    }
    all.push_back(everyday_calls(Team::entt, entt_everyday_trial));
    all.push_back(toggled_components(Team::entt, entt_toggling_trial));
    all.push_back(trees(Team::entt, entt_propagation_trial));
    all.push_back(compiler_for(Team::entt, {WEFT_BENCH_ENTT}));
#endif
#ifdef WEFT_BENCH_FLECS
    for (const int count : std::set{1, threads}) {
        all.push_back(
            whole_worlds(Team::flecs, [=](const Case& c) { return flecs_trial(c, count); }));
        all.back().is_threaded_peer = count > 1;
    }
    all.push_back(everyday_calls(Team::flecs, flecs_everyday_trial));
    for (const FlecsForm form :
         {FlecsForm::dont_fragment, FlecsForm::can_toggle, FlecsForm::tables}) {
        all.push_back(toggled_components(
            Team::flecs, [=](const Case& c) { return flecs_toggling_trial(c, form); }));
    }
    all.push_back(trees(Team::flecs, flecs_propagation_trial));
    all.push_back(compiler_for(Team::flecs, {WEFT_BENCH_FLECS}));
#endif
    return all;
}

std::vector<std::string> describe_setting() {
    [[maybe_unused]] const std::string absent =
        " is absent: install it, and name its prefix in CMAKE_PREFIX_PATH";
    return {
        processor() + ", " + std::to_string(tbb::info::default_concurrency()) + " cores",
        WEFT_BENCH_BUILD,
        std::string("oneTBB ") + TBB_runtime_version(),
#ifdef WEFT_BENCH_ENTT
        std::string("EnTT ") + entt_version() + ", with views and with groups",
#else
        "EnTT" + absent,
#endif
#ifdef WEFT_BENCH_FLECS
        std::string("flecs ") + flecs_version() + ", with and without its threads",
#else
        "flecs" + absent,
#endif
    };
}

} // namespace bench
