#pragma once

#include <cstdint>

namespace weft::detail {

/// Which of its fast paths a world takes. No result depends on that, and tests change it to show
/// so.
struct FastPaths {
    /// How many calls in a row earn a Bias, or 0 for none. Ending one costs about as much as 200
    /// calls save.
    std::uint32_t bias_streak = 4096;
    /// The inline calls, short passes and short commits.
    bool takes_shortcuts = true;
};

/// Change it only while no other thread builds a world.
inline constinit FastPaths fast_paths_of_new_worlds;

} // namespace weft::detail
