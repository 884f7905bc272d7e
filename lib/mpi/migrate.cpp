// An entity is removed where it was only after every rank has said that it holds its newcomers.
// Until then, a failure is undone by removing those. The removal is prepared before that point, and
// so cannot fail after it.

#include "mpi/collective_lock.hpp"
#include "world/transaction.hpp"

#include <weft/ghost.hpp>
#include <weft/io/pack.hpp>
#include <weft/mpi/migrate.hpp>

#include <algorithm>

namespace weft::detail {
namespace {

/// Merges the packs and removes the emigrants, unless something fails on any rank.
IdSet trade(Communicator& comm, World& world, Messages packs, const IdSet& emigrants) {
    Core& core = Core::of(world);
    // A merge fills its list before it runs any hook, and nothing else can fail after that.
    std::vector<std::vector<Renaming>> arrivals(packs.size());
    try {
        IdSet arrived;
        for (std::size_t from = 0; from < packs.size(); ++from) {
            if (!packs[from].empty()) {
                const auto pack = std::move(packs[from]); // Freed before the next is merged.
                arrived |= merge(world, pack, arrivals[from]);
            }
        }
        const SetArgument leaving(core, emigrants, "migrate");
        const StructuralCall call(core, "migrate");
        Transaction::destroy_emigrants(core, leaving.state(), [&] {
            comm.sync("holding its newcomers");
            arrivals.clear(); // They stay, even if a hook of the removal throws.
        });
        return arrived;
    } catch (...) {
        // From the last, so that no row moves, which could need memory.
        FirstError later;
        std::ranges::reverse(arrivals);
        for (std::vector<Renaming>& renamings : arrivals) {
            std::ranges::reverse(renamings);
            for (const Renaming& renaming : renamings) {
                later.attempt([&] {
                    const StructuralCall call(core, "migrate");
                    Transaction::destroy_one(core, renaming.after);
                });
            }
        }
        throw;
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
        packs = comm.exchange(lock.purpose(), packs);
        arrived = trade(comm, world, std::move(packs), emigrants);
    });
    return arrived;
}

} // namespace weft::detail
