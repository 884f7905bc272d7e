#pragma once

#include "monitor.hpp"

namespace stress {

/// Threads play the table of operations on one world, each with entities of its own. They commit
/// each other's staged work, so a step may be refused; but the world must stay whole.
void run_operating_episode(Monitor& monitor, int threads, std::uint64_t seed);

} // namespace stress
