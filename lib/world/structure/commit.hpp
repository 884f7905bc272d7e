#pragma once

#include <weft/id_set.hpp>

namespace weft::detail {

struct Core;

/// Moves all that is staged into the tables, and returns the new entities that are left. For a
/// structural call.
IdSet commit(Core& core);

} // namespace weft::detail
