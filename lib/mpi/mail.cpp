#include "mpi/collective_lock.hpp"

#include <weft/ghost.hpp>
#include <weft/mpi/mail.hpp>

namespace weft::detail {

void forward_mail(mpi::Ranks& ranks, World& world, MailTransport& office) {
    Communicator& comm = Communicator::of(ranks);
    comm.together([&] {
        const CollectiveLock lock(comm, Core::of(world), "forward_mail");
        const std::vector<Entity> targets = office.targets(world);
        std::vector<std::size_t> local;
        Messages bags(comm.size());
        for (std::size_t letter = 0; letter < targets.size(); ++letter) {
            const Ghost* const ghost = world.try_get<const Ghost>(targets[letter]);
            const std::size_t owner =
                ghost != nullptr ? static_cast<std::size_t>(ghost->owner) : comm.home();
            if (owner != comm.home() && owner < bags.size()) {
                office.write(letter, ghost->original, bags[owner]);
            } else {
                local.push_back(letter);
            }
        }
        bags = comm.exchange(lock.purpose() + "\nthe mailbox " + office.name(), bags);
        for (std::size_t from = 0; from < bags.size(); ++from) {
            office.read(bags[from]);
            for (std::size_t i = 0; from == comm.home() && i < local.size(); ++i) {
                office.keep(local[i]);
            }
        }
        comm.sync("holding its new mail");
        office.finish();
    });
}

} // namespace weft::detail
