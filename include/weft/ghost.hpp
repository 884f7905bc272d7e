#pragma once

#include <weft/entity.hpp>

namespace weft {

/// The component that marks a read-only copy of another world's entity. `weft::mpi::refresh_ghosts`
/// makes such copies.
///
/// Passes, queries and systems leave ghosts out, unless they say `with_ghosts` or require this
/// component; and then they may not write. A Grid holds them, and a View reads them. To ask for a
/// ghost's component without const is an Error.
struct Ghost {
    Entity original; ///< Its handle in the world that owns it.
    int owner = 0;   ///< That world's rank.
    int unused = 0;  ///< In place of padding, which would upset a hash.
};

} // namespace weft
