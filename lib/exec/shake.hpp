#pragma once

#include "exec/pacer.hpp"

#include <cstdint>

namespace weft::detail {

/// Calls `body` with ranges that cover 0 to `rows` once, cut at random, in random order, and on
/// several threads if it can. `rows` is at least 2.
void shake(const Workers& workers, std::size_t rows, std::uint64_t seed, Pacer::Body body);

/// Runs jobs 0 to `count` - 1 in random order, and on several threads if it can. Like
/// `Workers::complete`, it runs them all even if there is no memory. `count` is at least 2.
void shake_jobs(const Workers& workers, std::size_t count, std::uint64_t seed,
                Workers::Job job) noexcept;

} // namespace weft::detail
