#pragma once

// An epidemic on a random network. A case is infectious for one day, and on that day infects each
// of its contacts with one chance. So the final size is that of bond percolation.
//
// People are numbered, and every draw follows from those numbers. So it is the same epidemic
// however they are divided among processes.

#include <weft/mpi/global_id.hpp>
#include <weft/relation.hpp>
#include <weft/sim/mailbox.hpp>
#include <weft/weft.hpp>

namespace contacts {

using Person = weft::mpi::GlobalId;

struct Susceptible {};
struct Infected {};
struct Recovered {};

/// At most one case ever tries a contact, so its luck can be drawn in advance.
struct Contact {
    bool transmits = false;
};
using NewContact = weft::mpi::GlobalLink<Contact>;

struct Germ {};
using Germs = weft::Mailbox<Germ>;

inline constexpr std::size_t first_cases = 100;

struct Settings {
    std::size_t people = 200'000;
    double degree = 8;
    double transmission = 0.25;
    double rewire = 0;
    double fatality = 0;
    std::uint64_t seed = 1;
};

/// The people that this process has, and its way to the rest. This one has them all.
class Share {
public:
    virtual ~Share() = default;

    [[nodiscard]] virtual weft::Builder builder() const;

    /// Takes its part of so many people, and returns its first number and the one after its last.
    virtual std::pair<std::size_t, std::size_t> divide(std::size_t people) { return {0, people}; }

    virtual void link(weft::World& world, std::vector<NewContact>&& contacts);
    /// Called when people have died.
    virtual void drop_contacts_of_dead(weft::World& /*world*/) {}
    virtual void deliver_germs(weft::World& /*world*/) {}

    /// The lists of all parts, one after another.
    virtual std::vector<std::uint64_t> gather(const std::vector<std::uint64_t>& own) { return own; }

private:
    std::vector<weft::Entity> handles_; ///< By person.
};

class Epidemic {
public:
    Epidemic(Share& share, const Settings& settings);

    void live_a_day();

    [[nodiscard]] weft::World& world() { return world_; }
    [[nodiscard]] std::size_t day() const { return day_; }
    [[nodiscard]] std::size_t deaths() const { return deaths_; }

    // These are of all parts.

    template <class State>
    [[nodiscard]] std::size_t count() {
        return total(world_.query().with<State>().count());
    }
    [[nodiscard]] std::size_t count_links();
    /// Of who has recovered and who knows whom, in any order.
    [[nodiscard]] std::uint64_t hash();

private:
    [[nodiscard]] std::uint64_t total(std::uint64_t own);
    [[nodiscard]] NewContact any_two(weft::Rng& rng) const;
    void make_new_contacts();
    [[nodiscard]] weft::IdSet infect_contacts(const weft::IdSet& cases);
    void bury(const weft::IdSet& dying);
    void rewire();

    Share* share_;
    Settings settings_;
    weft::World world_;
    std::vector<bool> is_dead_; ///< By person.
    std::size_t deaths_ = 0;
    std::size_t day_ = 0;
};

} // namespace contacts
