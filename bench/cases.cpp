#include "cases.hpp"

#include "model.hpp"

#include <algorithm>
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

} // namespace

std::vector<Case> all_cases() {
    constexpr std::size_t million = 1'000'000;
    const auto steps_in = [rate = steps_per_microsecond()](double microseconds) {
        return static_cast<std::size_t>(microseconds * rate);
    };
    return {
        {"move_100", Work::move, 100, 20, 1000, {0.5, 1}},
        {"move_10k", Work::move, 10'000, 20, 50, {0.9, 1.5}},
        {"move_1m", Work::move, million, 30, 1, {1, 1.5, 0.95}},
        {"move_10m", Work::move, 10 * million, 5, 1, {1, 1.5, 0.95}},
        {"fragmented", Work::move, million, 30, 1, {0.9, 1.5}, 1024},
        {"fragmented_26", Work::move, 26 * 20, 20, 200, {0.9, 1.5}, 26},
        {"insert", Work::insert, million, 1, 1, {1.5, 4}},
        {"insert_parallel", Work::insert_parallel, million, 1, 1, {1.8, 6}},
        {"insert_cold", Work::insert_cold, million, 1, 1, {1.2, 2}},
        {"cull", Work::cull, million, 1, 1, {2, 5}},
        {"sets", Work::sets, million, 20, 1, {10, 30}},
        {"churn", Work::churn, million, 10, 1, {5, 10}},
        {"retag", Work::retag, million, 3, 1, {0.8, 2}},
        {"staged", Work::staged, million, 1, 1, {}},
        {"lookup", Work::lookup, million, 2, 1, {1, 2}},
        {"lookup_singly", Work::lookup_singly, million, 2, 1, {}},
        {"seven_1k", Work::seven, 1000, 20, 100, {1, 2}},
        {"seven_1m", Work::seven, million, 10, 1, {1.3, 2}},
        {"seven_10m", Work::seven, 10 * million, 2, 1, {1.5, 2.5}},
        {"overlap", Work::overlap, 1000, 10, 1, {}, 1, steps_in(2)},
        {"heavy_1000", Work::heavy, 1000, 10, 1, {.one_thread = 1.8}, 1, steps_in(2)},
        {"heavy_32", Work::heavy, 32, 2, 1, {.one_thread = 1.8}, 1, steps_in(1000)},
        {"memory", Work::memory, million, 1, 1, {1.1, 1.3}},
        {"compile", Work::compile, 1, 1, 1, {1.3, 2}},
    };
}

} // namespace bench
