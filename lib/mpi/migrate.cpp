// An entity is removed where it was only after every rank has said that it holds its newcomers.
// Until then, a failure is undone by removing those.

#include "mpi/collective_lock.hpp"
#include "world/transaction.hpp"

#include <weft/ghost.hpp>
#include <weft/io/pack.hpp>
#include <weft/mpi/migrate.hpp>

namespace weft::detail {
namespace {

/// Merges the packs, unless that fails on any rank. Makes room for the deaths that follow either
/// way.
IdSet receive(Communicator& comm, World& world, Messages packs, std::size_t emigrants) {
    // A merge fills its list before it runs any hook, and nothing else can fail after that.
    std::vector<std::vector<Renaming>> arrivals(packs.size());
    try {
        IdSet arrived;
        for (std::size_t from = 0; from < packs.size(); ++from) {
            if (!packs[from].empty()) {
                arrived |= merge(world, std::exchange(packs[from], {}), arrivals[from]);
            }
        }
        {
            const StructuralCall call(Core::of(world), "migrate");
            Transaction::reserve_removals(Core::of(world), emigrants);
        }
        comm.sync("holding its newcomers");
        return arrived;
    } catch (...) {
        FirstError later;
        for (const std::vector<Renaming>& renamings : arrivals) {
            for (const Renaming& renaming : renamings) {
                later.attempt([&] { world.remove(renaming.after); });
            }
        }
        throw;
    }
}

/// Removes them one by one if there is no memory for the plan to remove a set.
void remove_emigrants(World& world, const IdSet& emigrants, IdSet::Iterator handles) {
    try {
        world.remove(emigrants);
    } catch (...) {
        if (handles == emigrants.end() || !world.alive(*handles)) {
            throw; // From a hook, once all had gone.
        }
        FirstError error;
        for (; handles != emigrants.end(); ++handles) {
            error.attempt([&] { world.remove(*handles); });
        }
        error.rethrow();
    }
}

} // namespace

IdSet migrate(mpi::Ranks& ranks, const QueryTerms& terms, const Router& router) {
    Communicator& comm = Communicator::of(ranks);
    IdSet arrived;
    comm.together([&] {
        const CollectiveLock lock(comm, terms.core(), "migrate");
        World& world = lock.world();
        IdSet emigrants = world.query().with<Ghost>().ids();
        Messages packs;
        for (const IdSet& batch : lock.route(router)) {
            packs.push_back(batch.empty() ? Bytes{} : pack(world, batch));
            emigrants |= batch;
        }
        const IdSet::Iterator handles = emigrants.begin();
        packs = comm.exchange(lock.purpose(), packs);
        arrived = receive(comm, world, std::move(packs), emigrants.size());
        remove_emigrants(world, emigrants, handles);
    });
    return arrived;
}

} // namespace weft::detail
