#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <functional>
#include <vector>

namespace bench {

using Action = std::function<void()>;

/// Runs the two in turn, and prints their median times.
inline void compare(const char* what, const char* yardstick, int rounds, const Action& ours,
                    const Action& theirs) {
    std::array<std::vector<double>, 2> times;
    for (int round = -1; round < rounds; ++round) {
        for (std::size_t side = 0; side < 2; ++side) {
            const auto start = std::chrono::steady_clock::now();
            (side == 0 ? ours : theirs)();
            const std::chrono::duration<double, std::milli> took =
                std::chrono::steady_clock::now() - start;
            if (round >= 0) {
                times[side].push_back(took.count());
            }
        }
    }
    const auto median = [](std::vector<double>& all) {
        std::ranges::sort(all);
        return all[all.size() / 2];
    };
    std::printf("  %-9s %9.4f ms   %-28s %9.4f ms   ratio %.2f\n", what, median(times[0]),
                yardstick, median(times[1]), median(times[0]) / median(times[1]));
}

} // namespace bench
