// Forwarding the letters for ghosts to their owners.

#include "mpi/link_mail.hpp"
#include "mpi/link_settling.hpp"

#include <weft/ghost.hpp>
#include <weft/mpi/mail.hpp>

namespace weft::detail {

namespace {

/// One rank's letters, by where they go.
struct SortedMail {
    /// Returns the bag for each rank.
    Messages sort(const Communicator& comm, World& world, MailTransport& office) {
        Core& core = Core::of(world);
        const std::vector<Entity> targets = office.targets(world);
        // The letters that another step has seen keep their places.
        ChannelLog& channel = *core.channels.find(core.resources.id_of(office.type()));
        const MessageNumber first_shown = channel.total() - targets.size();
        first_replaced = std::max(core.channels.end_of_read(channel), first_shown) - first_shown;

        Messages bags(comm.size());
        const Storage& storage = core.storage();
        const Component& ghost_type = (*core.registry)[*core.registry->hidden()];
        for (std::size_t letter = 0; letter < targets.size(); ++letter) {
            storage.entities.prefetch(
                targets[std::min(letter + EntityIndex::prefetch_distance, targets.size() - 1)]);
            const auto* const ghost = typed<const Ghost>(storage.find(targets[letter], ghost_type));
            const std::size_t owner =
                ghost != nullptr ? static_cast<std::size_t>(ghost->owner) : comm.home();
            if (owner != comm.home() && owner < bags.size()) {
                if (!ghost->original) {
                    throw Error("weft: forward_mail cannot address a letter for " +
                                name_of(targets[letter]) +
                                ", a ghost that has had no refresh; call refresh_ghosts first");
                }
                office.write(letter, ghost->original, bags[owner]);
                forwarded.push_back(letter);
            } else if (letter >= first_replaced) {
                local.push_back(letter);
            }
        }
        return bags;
    }

    std::size_t first_replaced = 0;
    std::vector<std::size_t> forwarded;
    std::vector<std::size_t> local;
};

} // namespace

void forward_mail(mpi::Ranks& ranks, World& world, MailTransport& office) {
    Communicator& comm = Communicator::of(ranks);
    comm.together([&] {
        const CollectiveLock lock(comm, Core::of(world), "forward_mail");
        settle_links(comm, lock, lock.purpose() + "\nthe mailbox " + office.name());
        SortedMail mail;
        const Messages bags = post(comm, [&] { return mail.sort(comm, world, office); });
        for (std::size_t from = 0; from < bags.size(); ++from) {
            office.read(bags[from]);
            for (std::size_t i = 0; from == comm.home() && i < mail.local.size(); ++i) {
                office.keep(mail.local[i]);
            }
        }
        office.reserve();
        comm.sync("holding its new mail");
        office.finish(mail.first_replaced, mail.forwarded);
    });
}

} // namespace weft::detail
