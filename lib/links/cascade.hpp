#pragma once

#include "sets/sets.hpp"

namespace weft::detail {

/// For a structural call: removes the members, and the entities that `remove_with_target` takes
/// along. If `takes_children`, the descendants of those go too. Returns how many it removed.
std::size_t remove_and_cascade(Core& core, SetState& set, bool takes_children = false);

} // namespace weft::detail
