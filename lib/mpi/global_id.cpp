#include "mpi/collective_lock.hpp"
#include "mpi/crossings.hpp"

#include <weft/ghost.hpp>
#include <weft/mpi/builder.hpp>
#include <weft/mpi/global_id.hpp>

namespace weft {

namespace detail {

// An id is 1 | rank: 21 | count: 42, so no rank needs to ask another.
void assign_global_ids(int rank, World& world) {
    constexpr int count_bits = 42;
    constexpr int rank_bits = 63 - count_bits;
    const IdSet nameless = world.query().without<mpi::GlobalId>().ids();
    if (nameless.empty()) {
        return;
    }
    std::uint64_t& given = world.resource<GlobalIdCounter>().given;
    if (rank >> rank_bits != 0 || (given + nameless.size()) >> count_bits != 0) {
        throw Error("weft: rank " + std::to_string(rank) + " has no global ids left to give");
    }
    const std::uint64_t base = std::uint64_t{1} << 63 | std::uint64_t(rank) << count_bits;
    if (const Core& core = Core::of(world);
        core.observers.has_on_add(core.registry->id_of(component_type<mpi::GlobalId>))) {
        for (const Entity entity : nameless) { // One by one, so that the hooks see the ids.
            world.attach(entity, mpi::GlobalId{base | given++});
        }
    } else {
        world.attach(nameless, mpi::GlobalId{});
        world.query().in(nameless).serial().each(
            [&](mpi::GlobalId& id) { id.value = base | given++; });
    }
}

} // namespace detail

Builder mpi::builder() {
    Builder shared;
    int has_begun = 0;
    int has_ended = 0;
    int rank = 0;
    MPI_Initialized(&has_begun);
    MPI_Finalized(&has_ended);
    if (has_begun != 0 && has_ended == 0) {
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    }
    detail::WorldDescription::of(shared).rank = static_cast<std::uint64_t>(rank);
    return shared.with<Ghost>("weft.ghost")
        .with<GlobalId>("weft.global_id")
        .resource<detail::GlobalIdCounter>("weft.global_ids_given")
        .resource<detail::AgreedCrossings>("weft.crossing_links");
}

void mpi::assign_global_ids(const Ranks& ranks, World& world) {
    const detail::CollectiveLock lock(detail::Communicator::of(ranks), detail::Core::of(world),
                                      "assign_global_ids");
    detail::assign_global_ids(ranks.rank(), world);
}

void mpi::GlobalIndex::build(World& world) {
    entities_.build(world.query().with_ghosts(), [](Entity entity, const GlobalId& id) {
        return std::pair{id, entity};
    });
}

} // namespace weft
