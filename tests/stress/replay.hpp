#pragma once

#include "monitor.hpp"

namespace stress {

/// Runs one random history on one thread, on `threads`, and shaken, and compares the hashes.
void compare_replays(Monitor& monitor, int threads, std::uint64_t seed);

} // namespace stress
