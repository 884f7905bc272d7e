#pragma once

#include <weft/time.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <string>

namespace weft::detail {

/// How far a fixed-step group has come.
struct FixedClock {
    /// Lets `dt` pass, and returns how many steps are due. Time for more than `most` is dropped.
    int take_steps(double dt, double step, int most) {
        constexpr double slack = 1e-9; // Or 0.03 would not hold three steps of 0.01.
        const double due = std::floor((remainder + dt) / step + slack);
        const double left = remainder + dt - due * step;
        remainder = left > 0 && left < step ? left : 0;
        return static_cast<int>(std::min<double>(due, most));
    }

    /// Returns the time of the next step.
    Time advance(double step) { return {step, elapsed += step, steps++}; }

    friend bool operator==(const FixedClock&, const FixedClock&) = default;

    double remainder = 0; ///< Time that has passed, and that no step has covered.
    double elapsed = 0;
    std::uint64_t steps = 0;
};

/// What schedules keep in the world besides `Time`, since it decides what happens next.
struct Clocks {
    bool started = false; ///< Whether `Time::tick` is that of a frame.
    std::map<std::string, FixedClock, std::less<>> fixed;
};

} // namespace weft::detail
