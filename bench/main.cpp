#include "contenders.hpp"
#include "program.hpp"
#include "report.hpp"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <stdexcept>

namespace bench {
namespace {

struct Options {
    [[nodiscard]] bool wants(const std::string& name) const {
        return names.empty() || std::ranges::count(names, name) > 0;
    }

    std::vector<std::string> names;
    int rounds = 11;
    bool for_callgrind = false;
    std::size_t shrink = 1;
    std::string json = "weft-bench.json";
    std::string chart;
};

void run_checks(const std::vector<Case>& cases, const Options& options, Run& run) {
    const auto add = [&](const Check& check) {
        if (run.checks.empty()) {
            print_check_heading();
        }
        print_check(run.checks.emplace_back(check));
    };
    if (options.wants("serial") && run.threads > 1) {
        std::ranges::for_each(check_serial_shares(1'000'000 / options.shrink, options.rounds), add);
    }
    if (options.wants("cores")) {
        std::ranges::for_each(check_many_cores(1'000'000 / options.shrink, options.rounds), add);
    }
    if (options.wants("sharing") && run.threads > 1) {
        const std::size_t entities = std::max<std::size_t>(16'000 / options.shrink, 1);
        std::ranges::for_each(check_sharing(entities, options.rounds), add);
    }
    if (options.wants("toggling")) {
        std::ranges::for_each(check_toggling_costs(1'000'000 / options.shrink, options.rounds),
                              add);
    }
    if (options.wants("members")) {
        std::ranges::for_each(check_member_costs(1'000'000 / options.shrink, options.rounds), add);
    }
    if (options.wants("prefab")) {
        std::ranges::for_each(check_prefabs(200'000 / options.shrink, options.rounds), add);
    }
    if (options.wants("links")) {
        std::ranges::for_each(check_links(200'000 / options.shrink, options.rounds), add);
    }
    if (options.wants("modelling")) {
        std::ranges::for_each(check_modelling(options.shrink, options.rounds), add);
    }
    if (options.wants("few")) {
        add(check_few(10'000'000 / options.shrink, options.rounds));
    }
    for (const Case& c : cases) {
        if (options.wants("growth") && (run.results.empty() || options.wants(c.name))) {
            const std::optional<Check> growth = check_growth(c, (options.rounds + 1) / 2);
            if (growth) {
                add(*growth);
            }
        }
    }
}

Run run_on(int threads, const std::vector<Case>& cases, const Options& options) {
    Run run{threads, {}, {}};
    const std::vector<Contender> contenders = find_contenders(threads);
    for (const Case& c : cases) {
        if (options.wants(c.name)) {
            if (run.results.empty()) {
                print_case_heading(threads);
            }
            const int rounds =
                c.work == Work::compile ? std::min(options.rounds, 5) : options.rounds;
            print_case(run.results.emplace_back(measure(c, contenders, rounds)), threads);
            if (!run.results.back().same_state) {
                throw std::logic_error("the contenders end " + c.name + " in different states");
            }
        }
    }
    run_checks(cases, options, run);
    return run;
}

/// scripts/count-instructions has callgrind count what this takes, by its name.
[[gnu::noinline]] void counted_runs(const Trial& trial, int runs) {
    for (int i = 0; i < runs; ++i) {
        trial.run();
    }
}

/// Prints a line for each call of `counted_runs`.
void run_for_callgrind(const std::vector<Case>& cases, const Options& options) {
    const std::map<Team, const char*> names{
        {Team::weft, "Weft"}, {Team::entt, "EnTT"}, {Team::flecs, "flecs"}};
    for (const Case& c : cases) {
        for (const Contender& contender : find_contenders(1)) {
            const Team team = contender.team;
            const Trial trial =
                options.wants(c.name) && names.contains(team) ? contender.enter(c) : Trial{};
            if (trial.run) {
                take_turns(c, {trial}, 0);
                trial.prepare();
                counted_runs(trial, c.runs);
                std::printf("%s %s %zu\n", c.name.c_str(), names.at(team),
                            c.calls() * static_cast<std::size_t>(c.runs));
            }
        }
    }
}

void run_all(std::vector<Case> cases, const std::vector<int>& thread_counts,
             const Options& options) {
    const auto report = [&](const std::vector<std::string>& lines, const std::vector<Run>& runs) {
        example::write_file(options.json, as_json(lines, runs));
        if (!options.chart.empty()) {
            draw_chart(runs.back(), options.chart);
        }
    };
    report({}, {Run{}}); // So that a bad path costs no measurements.
    std::vector<std::string> setting = describe_setting();
    setting.push_back(format("The median of %d rounds", options.rounds));
    if (options.shrink > 1) {
        setting.push_back(format("Shrunk %zu times, so the bars do not apply", options.shrink));
    }
    for (const std::string& line : setting) {
        std::printf("%s\n", line.c_str());
    }
    for (Case& c : cases) {
        c.entities = std::max<std::size_t>(c.entities / options.shrink, 1);
    }

    std::vector<Run> runs;
    for (const int threads : thread_counts) {
        runs.push_back(
            tbb::task_arena(threads).execute([&] { return run_on(threads, cases, options); }));
    }
    if (runs.size() > 1) {
        print_scaling(runs);
    }
    report(setting, runs);
}

} // namespace
} // namespace bench

int main(int argc, char** argv) {
    const std::vector<bench::Case> cases = bench::all_cases();
    std::vector<std::string> names{"serial", "few",   "growth",    "toggling", "members",
                                   "prefab", "links", "modelling", "cores",    "sharing"};
    std::ranges::transform(cases, std::back_inserter(names), &bench::Case::name);

    bench::Options options;
    example::Program program("weft-bench",
                             "Measures Weft beside plain arrays, EnTT and flecs. Fails if their "
                             "results differ.",
                             example::Program::ThreadCounts::several);
    program.words("cases", options.names, names, "Only these cases and checks");
    program.number("--rounds", options.rounds, "Timed rounds", 1, 100'000);
    program.number("--shrink", options.shrink, "Divide the number of entities by this", 1,
                   1'000'000);
    program.file("--json", options.json, "Write every round's figures");
    program.file("--chart", options.chart,
                 "Draw the ratios on the last thread count, as SVG, with gnuplot");
    program.flag("--for-callgrind", options.for_callgrind,
                 "Time nothing; run each case for scripts/count-instructions");
    return program.run(argc, argv, [&] {
        if (options.for_callgrind) {
            tbb::task_arena(1).execute([&] { bench::run_for_callgrind(cases, options); });
        } else {
            bench::run_all(cases, program.thread_counts(), options);
        }
    });
}
