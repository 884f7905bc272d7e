#include "cases.hpp"

#include "model.hpp"

#include <algorithm>
#include <array>
#include <chrono>

namespace bench {

namespace {

/// How many steps of `toil` this machine takes in a microsecond.
double steps_per_microsecond() {
    constexpr std::size_t steps = 200'000;
    double best = 0;
    for (int attempt = 0; attempt < 5; ++attempt) {
        static Pos sink{1, 1, 1};
        const auto start = std::chrono::steady_clock::now();
        toil(sink, steps);
        const std::chrono::duration<double, std::micro> took =
            std::chrono::steady_clock::now() - start;
        best = std::max(best, steps / took.count());
    }
    return best;
}

void add_everyday_cases(std::vector<Case>& cases) {
    struct Everyday {
        const char* name;
        Work work;
        double must;
        double goal;
        bool also_in_edit;
    };
    const auto bars = [](double must, double goal) { return Bars{must, goal, 0, 0}; };
    const std::array all{
        Everyday{"spawn_singly", Work::spawn_singly, 1.5, 2, true},
        Everyday{"remove_singly", Work::remove_singly, 1.6, 2.5, true},
        Everyday{"reshape_singly", Work::reshape_singly, 2, 3, true},
        Everyday{"toggle_singly", Work::toggle_singly, 1, 1.4, true},
        Everyday{"get_singly", Work::get_singly, 1.1, 1.5, true},
        Everyday{"get_in_order", Work::get_in_order, 0, 0, false},
        Everyday{"has_singly", Work::has_singly, 0.9, 1.2, true},
        Everyday{"view_get", Work::view_get, 0.85, 1, false},
        Everyday{"view_write", Work::view_write, 0.85, 1, false},
        Everyday{"small_commit", Work::small_commit, 1.2, 2.5, false},
    };
    for (const auto& [name, work, must, goal, also_in_edit] : all) {
        cases.push_back({name, work, 16'000, 20, 1, bars(must, goal)});
        if (also_in_edit) {
            cases.push_back(
                {name + std::string("_edit"), work, 16'000, 20, 1, bars(must, goal), 1, 0, true});
        }
        cases.push_back({name + std::string("_1m"), work, 1'000'000, 1, 1, bars(0, 0)});
    }
    cases.push_back({"empty_frame", Work::empty_frame, 16'000, 20, 200, bars(1, 3)});
    cases.push_back({"statuses", Work::statuses, 20'000, 20, 1, bars(1.3, 2)});
}

} // namespace

std::vector<Case> all_cases() {
    constexpr std::size_t million = 1'000'000;
    const auto steps_in = [rate = steps_per_microsecond()](double microseconds) {
        return static_cast<std::size_t>(microseconds * rate);
    };
    std::vector<Case> cases{
        {"move_100", Work::move, 100, 20, 1000, {0.7, 1}},
        {"move_10k", Work::move, 10'000, 20, 50, {1, 1.5}},
        {"move_1m", Work::move, million, 30, 1, {0.9, 1.05, 0.9}},
        {"move_10m", Work::move, 10 * million, 5, 1, {0.9, 1.05, 0.9}},
        {"fragmented", Work::move, million, 30, 1, {1, 1.5}, 1024},
        {"fragmented_26", Work::move, 26 * 20, 20, 200, {0.45, 0.6}, 26},
        {"insert", Work::insert, million, 1, 1, {0.7, 1}},
        {"insert_parallel", Work::insert_parallel, million, 1, 1, {0.8, 1.2}},
        {"insert_cold", Work::insert_cold, million, 1, 1, {1, 1.5}},
        {"insert_alternating", Work::insert_alternating, million, 1, 1, {1}},
        {"bulk", Work::bulk, million, 1, 1, {1}},
        {"cull", Work::cull, million, 1, 1, {3.5, 5}},
        {"sets", Work::sets, million, 20, 1, {6, 12}},
        {"churn", Work::churn, million, 10, 1, {5, 10}},
        {"churn_string", Work::churn_string, million, 10, 1, {1}},
        {"churn_hooks", Work::churn_hooks, million, 10, 1, {1}},
        {"retag", Work::retag, million, 3, 1, {2, 3}},
        {"retag_toggled", Work::retag_toggled, million, 3, 1, {8, 20}},
        {"toggled_1pct", Work::toggled_pass, million, 30, 1, {1}},
        {"toggled_1pct_packed", Work::toggled_pass_packed, million, 30, 1, {}},
        {"staged", Work::staged, million, 1, 1, {1.1, 1.5}},
        {"staged_random", Work::staged_random, million, 1, 1, {1.2, 3}},
        {"lookup", Work::lookup, million, 2, 1, {1.5, 3}},
        {"lookup_singly", Work::lookup_singly, million, 2, 1, {0.8, 1.2}},
        {"seven_1k", Work::seven, 1000, 20, 100, {0.85, 1}},
        {"seven_1m", Work::seven, million, 10, 1, {1.5, 2.5}},
        {"seven_10m", Work::seven, 10 * million, 2, 1, {1.5, 2.5}},
        {"propagate", Work::propagate, million, 5, 1, {1, 1.5}},
        {"overlap", Work::overlap, 1000, 10, 1, {}, 1, steps_in(2)},
        {"heavy_1000", Work::heavy, 1000, 10, 1, {.one_thread = 1.8}, 1, steps_in(2)},
        {"heavy_32", Work::heavy, 32, 2, 1, {.one_thread = 1.8}, 1, steps_in(1000)},
        {"memory", Work::memory, million, 1, 1, {1.2, 1.4}},
        {"compile", Work::compile, 1, 1, 1, {1.2, 2}},
    };
    add_everyday_cases(cases);
    return cases;
}

} // namespace bench
