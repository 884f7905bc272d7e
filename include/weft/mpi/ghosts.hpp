#pragma once

#include <weft/detail/mpi/route_loop.hpp>
#include <weft/ghost.hpp>
#include <weft/mpi/ranks.hpp>

namespace weft {

namespace detail {
void refresh_ghosts(mpi::Ranks& ranks, const QueryTerms& terms, ComponentTypes copied,
                    const Router& router);
} // namespace detail

namespace mpi {

/// Collective and structural: replaces every rank's ghosts. Each entity of the query gets a Ghost
/// on the other ranks that `neighbours` returns, with its GlobalId and a copy of each of `Ts` that
/// it has. `neighbours` takes parameters as a pass does, and returns a rank or a range of them. An
/// entity also gets one on each rank that it has a link with, whatever the query. A world with
/// relations commits first.
///
/// A ghost that was there before keeps its handle. In the members declared with `Builder::refs`, a
/// handle becomes that of its entity's ghost, or null. No hook runs for a ghost.
///
/// Throws RankError as `migrate` does. The old ghosts then stay.
template <class... Ts, detail::Threading How, class Fn>
void refresh_ghosts(Ranks& ranks, const BasicQuery<How>& query, Fn neighbours) {
    detail::refresh_ghosts(ranks, detail::QueryTerms::of(query),
                           detail::component_types<std::remove_const_t<Ts>...>,
                           detail::make_router(query, neighbours));
}

} // namespace mpi
} // namespace weft
