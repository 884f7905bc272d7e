#pragma once

// Two properties of random programs. Each returns what went wrong, or nothing.

#include <cstdint>
#include <filesystem>
#include <string>

namespace stress {

/// Takes a snapshot at a random point, and goes on from there: in the same world or in one with
/// `threads` threads, from between frames or from a job. Both must end equal. Given a `file`, it
/// saves and loads instead for some seeds.
std::string check_resuming(std::uint64_t seed, int threads, const std::filesystem::path& file = {});

/// Cuts the same fixed steps into frames in two ways. Both must end equal.
std::string check_frame_cuts(std::uint64_t seed, int threads);

} // namespace stress
