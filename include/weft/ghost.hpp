#pragma once

#include <weft/describe.hpp>
#include <weft/detail/component_type.hpp>
#include <weft/entity.hpp>

#include <cstdint>

namespace weft {

/// The component that marks a read-only copy of another world's entity. `weft::mpi::refresh_ghosts`
/// makes such copies.
///
/// Passes, queries, systems, `View::each` and change readers leave ghosts out, unless they say
/// `with_ghosts` or require this component; and then they may not write. A Grid holds them, and
/// `get` reads them. It is an Error to ask for a ghost's component without const, or to attach or
/// detach one; if that was staged, the commit finishes and then throws. Removing a ghost removes
/// only the copy, and is an Error while it has a link.
struct Ghost {
    Entity original;        ///< Its handle in the world that owns it. Null until its first refresh.
    std::int64_t owner = 0; ///< That world's rank.
};

/// \cond
template <>
inline constexpr auto describe<Ghost> =
    members("original", foreign(&Ghost::original), "owner", &Ghost::owner);
/// \endcond

template <>
inline constexpr bool detail::can_toggle<Ghost> = false;

} // namespace weft
