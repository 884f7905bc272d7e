#pragma once

#include "io/saved_world.hpp"

#include <iosfwd>

namespace inspect {

/// Prints a line for each entity, member and list of links that differs. Returns whether anything
/// does.
bool print_differences(weft::detail::SavedWorld& first, weft::detail::SavedWorld& second,
                       std::ostream& out);

} // namespace inspect
