#pragma once

#include <cstddef>
#include <cstdint>

namespace weft {

/// The most component types in one world. `Builder::build` refuses more.
inline constexpr std::size_t max_types = 512;

/// The most entities in one world. A call that would pass it throws, and changes nothing.
inline constexpr std::size_t max_entities = 0xffff'ffff;

/// How many entities may use one slot, one after another. The slot is then retired for good, so
/// that a dead handle never comes back to life.
inline constexpr std::uint32_t max_generations = 0x7fff'ffff;

/// The most threads in a private arena. `Builder::threads` refuses more.
inline constexpr int max_threads = 4096;

} // namespace weft
