#pragma once

#include <weft/mpi/global_id.hpp>
#include <weft/mpi/ranks.hpp>

namespace weft {

namespace detail {

struct AddressedLink {
    mpi::GlobalId source, target;
    std::int64_t source_rank, target_rank;
    std::byte* value;
};

void link_by_id(mpi::Ranks& ranks, World& world, const ComponentType& relation, std::size_t count,
                const std::function<AddressedLink(std::size_t)>& link_at);

} // namespace detail

namespace mpi {

/// Collective and structural: makes links between entities of any ranks, such as the bonds of a
/// file. Each rank gives some of them, and `rank_of(GlobalId)` says where an entity is. They are
/// made in the order of the ranks that gave them, as by `Relation::link`.
///
/// Throws RankError if an end is not on its rank, or the relation is acyclic. No link is then made.
template <class T, class RankOf>
void link(Ranks& ranks, World& world, std::vector<GlobalLink<T>> links, const RankOf& rank_of) {
    detail::link_by_id(ranks, world, detail::component_type<T>, links.size(), [&](std::size_t i) {
        GlobalLink<T>& one = links[i];
        return detail::AddressedLink{
            one.source, one.target, static_cast<std::int64_t>(rank_of(one.source)),
            static_cast<std::int64_t>(rank_of(one.target)), detail::bytes_of(one.value)};
    });
}

} // namespace mpi
} // namespace weft
