#pragma once

#include <cstdint>
#include <string>

namespace stress {

/// Runs a random program while threads make random requests of its inspector, which look, watch,
/// pause and go back, but edit nothing. It must end as it does unwatched. Returns what went wrong,
/// or nothing.
std::string check_inspecting(std::uint64_t seed, int threads);

} // namespace stress
