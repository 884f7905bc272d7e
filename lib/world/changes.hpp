#pragma once

#include "world/core.hpp"

namespace weft::detail {

/// For a thread that may read the component everywhere: the blocks that have changed since a tick.
RowSet changed_rows(const Storage& storage, ComponentId id, Tick since,
                    const ComponentMask& without);

} // namespace weft::detail
