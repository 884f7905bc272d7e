#pragma once

#include <weft/world.hpp>

namespace weft::detail {

/// Checks the whole of a world against its invariants. Throws Error, naming the one that fails.
void validate(const World& world);

} // namespace weft::detail
