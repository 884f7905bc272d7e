#pragma once

#include <cstdint>

namespace weft {

/// A resource that every world has, and that `Schedule::run` sets. Inside a fixed-step group, the
/// first three members are those of the group's own clock.
struct Time {
    double dt = 0; ///< The length of this frame, or under `every` the time since the last turn.
    double elapsed = 0;     ///< The sum of all frames' lengths, this one's included.
    std::uint64_t tick = 0; ///< The frame's number. The first is 0.
    /// After a fixed-step group: the time that it has left over, as a part of one step, from 0 up
    /// to 1. Draw that far from the previous state to the current one.
    double fraction = 0;

    friend bool operator==(const Time&, const Time&) = default;
};

} // namespace weft
