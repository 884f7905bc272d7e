#pragma once

#include <weft/detail/mpi/route_loop.hpp>
#include <weft/io/outside.hpp>
#include <weft/mpi/ranks.hpp>

namespace weft {

namespace detail {
IdSet migrate(mpi::Ranks& ranks, const QueryTerms& terms, const Router& router, Outside outside);
} // namespace detail

namespace mpi {

/// Collective and structural: moves each entity of the query to the rank that `destination`
/// returns, and returns those that came here. `destination` takes parameters as a pass does.
///
/// Entities move as by `pack`, `remove` and `merge`: they get new handles, keep their GlobalId, and
/// run their hooks. It commits first. All ghosts are removed, since their owners may have changed.
///
/// Links stay, and a child goes where its root goes. The far end of a link between ranks is a ghost
/// with only its GlobalId, until `refresh_ghosts`. A handle that would lead to another rank makes
/// it throw RankError before anything moves. `Outside::cut` cuts all three kinds of tie instead,
/// wherever an entity that moves would be parted from another.
///
/// It also throws for a letter that has not been forwarded, or has not been read by an entity that
/// leaves.
///
/// Throws RankError if the ranks' types differ, if a destination is no rank, or if anything throws.
/// No entity is then lost or doubled: all stay where they were, unless it was an `on_remove` hook
/// that threw, after they had moved.
template <detail::Threading How, class Fn>
IdSet migrate(Ranks& ranks, const BasicQuery<How>& query, Fn destination,
              Outside outside = Outside::keep) {
    if constexpr (detail::check_closure<Fn, How>()) {
        using Result = detail::ResultOf<Fn>;
        static_assert(std::is_integral_v<Result> && !std::is_same_v<Result, bool>,
                      "weft: migrate needs a closure that returns a rank");
    }
    return detail::migrate(ranks, detail::QueryTerms::of(query),
                           detail::make_router(query, destination), outside);
}

} // namespace mpi
} // namespace weft
