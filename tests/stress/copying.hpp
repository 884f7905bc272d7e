#pragma once

#include "monitor.hpp"

namespace stress {

/// Threads take snapshots of one world, restore it and merge into it, while others stage, commit
/// and run passes. The world and every copy of it must be whole.
void run_copying_episode(Monitor& monitor, int threads, std::uint64_t seed);

} // namespace stress
