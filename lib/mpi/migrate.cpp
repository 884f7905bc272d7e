// An entity is removed where it was only after every rank has said that it holds its newcomers.
// Until then, a failure is undone by removing those. The removal is prepared before that point,
// along with the links that are made afresh, and so cannot fail after it.

#include "change/one_row.hpp"
#include "io/encoding.hpp"
#include "links/cascade.hpp"
#include "mpi/departure.hpp"
#include "mpi/link_delivery.hpp"
#include "mpi/link_settling.hpp"
#include "mpi/migration.hpp"

#include <weft/io/pack.hpp>
#include <weft/mpi/migrate.hpp>

#include <algorithm>

namespace weft::detail {
namespace {

constexpr const char* call_name = "migrate";

/// What one rank sends to another: a pack, the link mail, and the length of that mail.
struct Parcel {
    static void add_links(Bytes& pack, const Bytes& links) {
        if (!pack.empty() || !links.empty()) {
            pack.reserve(pack.size() + links.size() + sizeof(std::uint64_t));
            pack.insert(pack.end(), links.begin(), links.end());
            Wire<std::uint64_t>::put(links.size(), pack);
        }
    }

    /// Leaves the pack.
    static Bytes take_links(Bytes& parcel) {
        if (parcel.empty()) {
            return {};
        }
        std::span<const std::byte> end = std::span(parcel).last(sizeof(std::uint64_t));
        const std::size_t length = Wire<std::uint64_t>::take(end);
        const std::size_t start = parcel.size() - sizeof(std::uint64_t) - length;
        Bytes links(parcel.data() + start, parcel.data() + start + length);
        parcel.resize(start);
        return links;
    }
};

/// Each child goes where its root goes, and stays if that does.
RowSet with_families(const Core& core, const RowSet& chosen) {
    const Storage& storage = core.storage();
    RowSetBuilder roots(*core.pool);
    storage.for_each_entity(chosen.blocks(), [&](Entity entity) {
        if (!storage.links.hierarchy().target_of(entity)) {
            roots.add(*storage.entities.find(entity));
        }
    });
    const RowSet rows = std::move(roots).finish();
    return rows | find_victims(storage, rows, Cascade::Along::children, *core.pool);
}

/// Removes the emigrants and all ghosts, and makes the links of the mail, unless something fails on
/// any rank. `on_success` is called when nothing can fail any more but a hook.
void replace_leavers(Communicator& comm, World& world, const IdSet& emigrants,
                     const Messages& link_mail, FunctionRef<void()> on_success) {
    Core& core = Core::of(world);
    const IdSet leavers = emigrants | world.query().with<Ghost>().ids();
    const SetArgument leaving(core, leavers, call_name);
    const StructuralCall call(core, call_name);
    std::optional<LinkDelivery> delivery;
    Transaction transaction(core); // Emigrants take no other entity along.
    transaction.confine_local_hooks();
    transaction.destroy(leaving.state());
    if (!std::ranges::all_of(link_mail, &Bytes::empty)) {
        delivery.emplace(core, static_cast<Rank>(comm.rank()), leaving.rows());
        for (const Bytes& message : link_mail) {
            delivery->link_all(delivery->open(message), call_name);
        }
        delivery->describe(transaction);
    }
    transaction.prepare();
    comm.sync("holding its newcomers");
    on_success();
    transaction.apply();
    if (delivery) {
        delivery->finish(true);
    } else {
        agreed_crossings(core).by_relation.clear();
        core.storage().links.border().note_ghosts();
    }
    transaction.finish();
}

/// Merges the packs and removes the emigrants, unless something fails on any rank.
// NOLINTNEXTLINE(performance-unnecessary-value-param): it frees each pack as it goes.
IdSet trade(Communicator& comm, World& world, Messages parcels, const IdSet& emigrants) {
    Core& core = Core::of(world);
    Messages link_mail;
    std::ranges::transform(parcels, std::back_inserter(link_mail), Parcel::take_links);
    // A merge fills its list before it runs any hook, and nothing else can fail after that.
    std::vector<std::vector<Renaming>> arrivals(parcels.size());
    try {
        IdSet arrived;
        for (std::size_t from = 0; from < parcels.size(); ++from) {
            if (!parcels[from].empty()) {
                const auto pack = std::move(parcels[from]); // Freed before the next is merged.
                const ScopedValue for_hooks(core.storage().links.border().awaits_links,
                                            !link_mail[from].empty());
                arrived |= merge(world, pack, arrivals[from], Outside::cut);
            }
        }
        // They stay, even if a hook of the removal throws.
        replace_leavers(comm, world, emigrants, link_mail, [&] { arrivals.clear(); });
        return arrived;
    } catch (...) {
        // From the last, so that no row moves, which could need memory.
        FirstError later;
        std::ranges::reverse(arrivals);
        for (std::vector<Renaming>& renamings : arrivals) {
            std::ranges::reverse(renamings);
            for (const Renaming& renaming : renamings) {
                later.attempt([&] {
                    const StructuralCall call(core, call_name);
                    destroy_one(core, renaming.after);
                });
            }
        }
        throw;
    }
}

/// The sending half of a migration.
class Emigration {
public:
    Emigration(const Communicator& comm, const CollectiveLock& lock, const Router& router,
               Outside outside)
        : core_(&Core::of(lock.world())), rows_(lock.route(router)) {
        const StructuralCall call(*core_, call_name);
        RowSet all;
        for (RowSet& rows : rows_) {
            if (outside != Outside::cut && core_->storage().links.hierarchy().size() > 0) {
                rows = with_families(*core_, rows);
            }
            all.add(rows);
        }
        lock.require_mail_delivered(all);
        departure_.emplace(*core_, static_cast<Rank>(comm.rank()), rows_, outside);
        departure_->require_no_parted_handle();
        emigrants_ = SetState::make(*core_, std::move(all));
    }

    [[nodiscard]] const IdSet& emigrants() const { return emigrants_; }

    [[nodiscard]] Messages write_notices() const {
        const StructuralCall call(*core_, call_name);
        return departure_->write_notices();
    }

    [[nodiscard]] Messages write_parcels(const Messages& notices) {
        const StructuralCall call(*core_, call_name);
        departure_->read_notices(notices);
        const Messages links = departure_->write_links(call_name);
        Messages parcels(rows_.size());
        for (std::size_t rank = 0; rank < rows_.size(); ++rank) {
            if (!rows_[rank].empty()) {
                parcels[rank] = Encoding::of_rows(*core_, rows_[rank], call_name).bytes();
            }
            Parcel::add_links(parcels[rank], links[rank]);
        }
        return parcels;
    }

private:
    Core* core_;
    std::vector<RowSet> rows_; ///< For each rank.
    std::optional<Departure> departure_;
    IdSet emigrants_;
};

} // namespace

IdSet migrate(mpi::Ranks& ranks, const QueryTerms& terms, const Router& router, Outside outside) {
    Communicator& comm = Communicator::of(ranks);
    IdSet arrived;
    comm.together([&] {
        const CollectiveLock lock(comm, terms.core(), call_name);
        lock.commit();
        const bool has_crossings = settle_links(
            comm, lock, lock.purpose() + (outside == Outside::cut ? "\nOutside::cut" : ""));
        std::optional<Emigration> emigration;
        const auto plan = [&]() -> Emigration& {
            return emigration ? *emigration : emigration.emplace(comm, lock, router, outside);
        };
        const Messages notices =
            has_crossings ? post(comm, [&] { return plan().write_notices(); }) : Messages();
        Messages parcels = post(comm, [&] { return plan().write_parcels(notices); });
        arrived = trade(comm, lock.world(), std::move(parcels), emigration->emigrants());
    });
    return arrived;
}

void join_links(Communicator& comm, World& world) {
    Core& core = Core::of(world);
    const std::vector<RowSet> nobody(comm.size());
    Messages link_mail;
    {
        const StructuralCall call(core, "load");
        link_mail = Departure(core, static_cast<Rank>(comm.rank()), nobody, Outside::keep)
                        .write_links("load");
    }
    replace_leavers(comm, world, {}, link_mail, [] {});
}

} // namespace weft::detail
