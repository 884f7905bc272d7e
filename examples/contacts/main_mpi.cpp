#include "contacts/run.hpp"
#include "mpi_program.hpp"

#include <weft/mpi.hpp>

namespace {

using contacts::Person;

/// The people of one range of numbers, and ghosts of their contacts.
class Block final : public contacts::Share {
public:
    explicit Block(weft::mpi::Ranks& ranks) : ranks_(&ranks) {}

    [[nodiscard]] weft::Builder builder() const override { return weft::mpi::builder(); }

    std::pair<std::size_t, std::size_t> divide(std::size_t people) override {
        const auto rank = static_cast<std::size_t>(ranks_->rank());
        each_ = (people - 1) / static_cast<std::size_t>(ranks_->size()) + 1;
        return {std::min(rank * each_, people), std::min((rank + 1) * each_, people)};
    }

    void link(weft::World& world, std::vector<contacts::NewContact>&& contacts) override {
        weft::mpi::link(*ranks_, world, std::move(contacts),
                        [&](Person person) { return person.value / each_; });
        refresh(world);
    }

    void drop_contacts_of_dead(weft::World& world) override { refresh(world); }

    void deliver_germs(weft::World& world) override {
        weft::mpi::forward_mail<contacts::Germs>(*ranks_, world);
    }

    std::vector<std::uint64_t> gather(const std::vector<std::uint64_t>& own) override {
        std::vector<std::uint64_t> all;
        for (const std::vector<std::uint64_t>& part : ranks_->gather(own)) {
            all.insert(all.end(), part.begin(), part.end());
        }
        return all;
    }

private:
    /// Only the far ends of links need ghosts, and those need only their numbers.
    void refresh(weft::World& world) {
        weft::mpi::refresh_ghosts(*ranks_, world.query(), [&] { return ranks_->rank(); });
    }

    weft::mpi::Ranks* ranks_;
    std::size_t each_ = 1;
};

} // namespace

int main(int argc, char** argv) {
    example::Program program("weft-contacts-mpi", "weft-contacts under mpirun.");
    contacts::Options options(program);
    return example::run_on_ranks(program, argc, argv, [&](weft::mpi::Ranks& ranks) {
        Block block(ranks);
        contacts::run(block, options,
                      ranks.rank() == 0 ? contacts::Reports::yes : contacts::Reports::no);
    });
}
