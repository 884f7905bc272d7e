#include "program.hpp"
#include "report.hpp"

#include <algorithm>
#include <cstdio>
#include <set>
#include <stdexcept>

namespace bench {

namespace {

struct Options {
    std::vector<std::string> cases;
    int threads = 1;
    int rounds = 11;
    std::size_t shrink = 1;
};

std::vector<Contender> find_contenders([[maybe_unused]] int threads) {
    std::vector<Contender> contenders{
        {Team::weft, [](const Case& c) { return weft_trial(c, std::nullopt); }},
        {Team::weft_alone, [](const Case& c) { return weft_trial(c, 1); }},
        {Team::plain, plain_trial},
        {Team::weft, [](const Case& c) { return weft_frame_trial(c, std::nullopt); }},
        {Team::weft_alone, [](const Case& c) { return weft_frame_trial(c, 1); }},
        {Team::plain, plain_frame_trial},
    };
#ifdef WEFT_BENCH_ENTT
    std::puts("EnTT " WEFT_BENCH_ENTT ": views and groups.");
    contenders.push_back({Team::entt, entt_view_trial});
    contenders.push_back({Team::entt, entt_group_trial});
    contenders.push_back({Team::entt, entt_frame_trial});
#else
    std::puts("EnTT is absent: install it, and name its prefix in CMAKE_PREFIX_PATH.");
#endif
#ifdef WEFT_BENCH_FLECS
    std::printf("flecs %s: with and without its threads.\n", flecs_version());
    for (const int count : std::set{1, threads}) {
        for (const auto trial : {flecs_trial, flecs_frame_trial}) {
            contenders.push_back({Team::flecs, [=](const Case& c) { return trial(c, count); }});
        }
    }
#else
    std::puts("flecs is absent: install it, and name its prefix in CMAKE_PREFIX_PATH.");
#endif
    return contenders;
}

bool run(const std::vector<Case>& cases, const Options& options) {
    std::printf("%d threads, the median sample of %d rounds.\n", options.threads, options.rounds);
    if (options.shrink > 1) {
        std::printf("The cases are shrunk %zu times, so the bars do not apply.\n", options.shrink);
    }
    const std::vector<Contender> contenders = find_contenders(options.threads);
    print_heading();
    bool same_state = true;
    for (Case c : cases) {
        if (options.cases.empty() || std::ranges::count(options.cases, c.name) > 0) {
            c.entities = std::max<std::size_t>(c.entities / options.shrink, 1);
            const Result result = measure(c, contenders, options.rounds);
            print_row(c, result);
            same_state &= result.same_state;
        }
    }
    return same_state;
}

} // namespace

} // namespace bench

int main(int argc, char** argv) {
    const std::vector<bench::Case> cases = bench::all_cases();
    std::vector<std::string> names(cases.size());
    std::ranges::transform(cases, names.begin(), &bench::Case::name);

    bench::Options options;
    example::Program program("weft-bench", "Times Weft beside plain arrays, EnTT and flecs. Fails "
                                           "if their results differ.");
    program.words("cases", options.cases, names, "Only these cases");
    program.number("--rounds", options.rounds, "Timed rounds", 1, 100'000);
    program.number("--shrink", options.shrink, "Divide the number of entities by this", 1);
    return program.run(argc, argv, [&] {
        options.threads = program.threads();
        if (!bench::run(cases, options)) {
            throw std::logic_error("the contenders end in different states");
        }
    });
}
