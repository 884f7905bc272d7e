#pragma once

#include "exec/pacer.hpp"

#include <cstdint>

namespace weft::detail {

/// Calls `body` with ranges that cover 0 to `rows` once, cut at random, in random order, and on
/// several threads if it can. `rows` is at least 2.
void shake(const Workers& workers, std::size_t rows, std::uint64_t seed, Pacer::Body body);

} // namespace weft::detail
