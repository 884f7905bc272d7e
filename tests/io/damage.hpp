#pragma once

#include <cstddef>
#include <span>

namespace test {

/// Gives the bytes to `load` and to `merge`, with checksums ignored, and returns whether either
/// took them. Throws std::logic_error if a world is then unsound, or has changed although it
/// refused.
bool read_damaged(std::span<const std::byte> bytes);

} // namespace test
