// An entity is removed where it was only after every rank has said that it holds its newcomers.
// Until then, a failure is undone by removing those. The removal is prepared before that point, and
// so cannot fail after it.

#include "change/one_row.hpp"
#include "change/transaction.hpp"
#include "commit/commit.hpp"
#include "io/outside.hpp"
#include "mpi/collective_lock.hpp"

#include <weft/ghost.hpp>
#include <weft/io/pack.hpp>
#include <weft/mpi/migrate.hpp>

#include <algorithm>

namespace weft::detail {
namespace {

/// Merges the packs and removes the emigrants, unless something fails on any rank.
// NOLINTNEXTLINE(performance-unnecessary-value-param): it frees each pack as it goes.
IdSet trade(Communicator& comm, World& world, Messages packs, const IdSet& emigrants) {
    Core& core = Core::of(world);
    // A merge fills its list before it runs any hook, and nothing else can fail after that.
    std::vector<std::vector<Renaming>> arrivals(packs.size());
    try {
        IdSet arrived;
        for (std::size_t from = 0; from < packs.size(); ++from) {
            if (!packs[from].empty()) {
                const auto pack = std::move(packs[from]); // Freed before the next is merged.
                arrived |= merge(world, pack, arrivals[from], Outside::cut);
            }
        }
        const SetArgument leaving(core, emigrants, "migrate");
        const StructuralCall call(core, "migrate");
        Transaction transaction(core); // Emigrants take no other entity along.
        transaction.confine_local_hooks();
        transaction.destroy(leaving.state());
        transaction.prepare();
        comm.sync("holding its newcomers");
        arrivals.clear(); // They stay, even if a hook of the removal throws.
        transaction.apply();
        transaction.finish();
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
                    destroy_one(core, renaming.after);
                });
            }
        }
        throw;
    }
}

/// Throws Error if anything ties the emigrants to those who stay, or those of two packs together.
void require_no_ties(Core& core, const RowSet& emigrants, const Messages& packs) {
    std::string tie;
    for (const Bytes& packed : packs) {
        if (const auto outside =
                packed.empty() ? std::vector<Entity>() : read_outside(packed, Checksums::ignored);
            !outside.empty()) {
            tie = "an entity that leaves has a handle, a parent or a link that leads to " +
                  name_of(outside[0]) + ", which does not go with it";
        }
    }
    if (tie.empty()) {
        tie = find_tie_into(core, emigrants);
        tie += tie.empty() ? "" : ", which leaves without it";
    }
    if (!tie.empty()) {
        throw Error(
            "weft: migrate cannot keep ties between ranks: " + tie +
            "; send both to one rank, name the other by its GlobalId, or give Outside::cut");
    }
}

} // namespace

IdSet migrate(mpi::Ranks& ranks, const QueryTerms& terms, const Router& router, Outside outside) {
    Communicator& comm = Communicator::of(ranks);
    IdSet arrived;
    comm.together([&] {
        const CollectiveLock lock(comm, terms.core(), "migrate");
        World& world = lock.world();
        commit_until_settled(terms.core(), [] { return std::string("migrate"); });
        IdSet emigrants;
        Messages packs;
        for (const IdSet& batch : lock.route(router)) {
            packs.push_back(batch.empty() ? Bytes{} : pack(world, batch));
            emigrants |= batch;
        }
        {
            const SetArgument leaving(terms.core(), emigrants, "migrate");
            const StructuralCall call(terms.core(), "migrate");
            lock.require_mail_delivered(leaving.rows());
            if (outside != Outside::cut && !leaving.rows().empty()) {
                require_no_ties(terms.core(), leaving.rows(), packs);
            }
        }
        emigrants |= world.query().with<Ghost>().ids();
        packs = comm.exchange(lock.purpose(), packs);
        arrived = trade(comm, world, std::move(packs), emigrants);
    });
    return arrived;
}

} // namespace weft::detail
