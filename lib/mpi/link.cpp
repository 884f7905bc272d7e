// `mpi::link` sends each link to the ranks of both its ends, so that they agree on it from the
// start.

#include "io/encoding.hpp"
#include "mpi/link_delivery.hpp"
#include "mpi/link_settling.hpp"

#include <weft/mpi/link.hpp>

namespace weft::detail {

namespace {

constexpr const char* link_call = "link";

Messages address_links(const Core& core, std::size_t ranks, const Component& relation,
                       std::size_t count,
                       const std::function<AddressedLink(std::size_t)>& link_at) {
    if (relation.options.acyclic) {
        throw Error("weft: link cannot tell whether links of " + relation.name +
                    " between ranks would close a cycle; make them on one rank, and then migrate");
    }
    const auto end_at = [&](mpi::GlobalId id, std::int64_t rank) {
        if (rank < 0 || static_cast<std::size_t>(rank) >= ranks) {
            throw Error("weft: link cannot look for the GlobalId " + std::to_string(id.value) +
                        " on rank " + std::to_string(rank) + ": the ranks are 0 to " +
                        std::to_string(ranks - 1));
        }
        return NamedEnd{id, static_cast<Rank>(rank)};
    };
    Outbox outbox(core, ranks);
    for (std::size_t i = 0; i < count; ++i) {
        const auto [source, target, source_rank, target_rank, value] = link_at(i);
        const NamedLink link(end_at(source, source_rank), end_at(target, target_rank));
        Outbox::add(outbox.to(link.source_rank, relation).made, relation, link, value);
        if (source_rank != target_rank) {
            Outbox::add(outbox.to(link.target_rank, relation).made, relation, link, value);
        }
    }
    return std::move(outbox).encode(link_call);
}

} // namespace

void link_by_id(mpi::Ranks& ranks, World& world, const ComponentType& relation, std::size_t count,
                const std::function<AddressedLink(std::size_t)>& link_at) {
    Communicator& comm = Communicator::of(ranks);
    comm.together([&] {
        Core& core = Core::of(world);
        const CollectiveLock lock(comm, core, link_call);
        const Registry& relations = core.registry->relations();
        const Component& type = relations[relations.id_of(relation)];
        const std::string purpose = lock.purpose() + "\nlinks of '" + type.stored_name + "'";
        lock.commit();
        settle_links(comm, lock, purpose);
        Messages mail =
            post(comm, [&] { return address_links(core, comm.size(), type, count, link_at); });
        {
            const StructuralCall call(core, link_call);
            LinkDelivery delivery(core, static_cast<Rank>(comm.rank()));
            for (const Component& any : relations.all()) {
                delivery.start_from(any, agreed_crossings(core, any));
            }
            for (Bytes& message : mail) {
                delivery.link_all(delivery.open(std::exchange(message, {})), link_call);
            }
            Transaction transaction(core);
            delivery.describe(transaction);
            transaction.prepare();
            comm.sync("holding its new links");
            transaction.apply();
            delivery.finish(!type.options.exclusive);
        }
        if (type.options.exclusive) { // The new links have displaced others.
            settle_links(comm, lock, purpose);
        }
    });
}

} // namespace weft::detail
