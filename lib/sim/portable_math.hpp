#pragma once

// Functions from IEEE arithmetic alone, since those of C libraries differ in their last bits.

#include <weft/sim/rng.hpp>

namespace weft::detail {

double portable_exp(double x);

/// log(1 + x) - x, without the cancellation near 0.
double log1p_minus_x(double x);

} // namespace weft::detail
