#pragma once

#include "mpi/communicator.hpp"

#include <weft/world.hpp>

namespace weft::detail {

/// Collective, for a world that holds the entities of several ranks with their ghosts: a link to a
/// ghost whose owner is this rank comes to lead to the entity itself. All other ghosts with links
/// become bare, one for each entity, and the rest go.
void join_links(Communicator& comm, World& world);

} // namespace weft::detail
