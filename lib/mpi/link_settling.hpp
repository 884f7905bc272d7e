#pragma once

#include "mpi/collective_lock.hpp"

namespace weft::detail {

/// Collective: each rank takes over what the others have done to the links that it shares with
/// them, until all agree. It begins and ends with a sync for `purpose`, which is all that it sends
/// if nobody has news. Returns whether any link on any rank crosses.
bool settle_links(Communicator& comm, const CollectiveLock& lock, const std::string& purpose);

} // namespace weft::detail
