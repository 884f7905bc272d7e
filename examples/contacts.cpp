// An epidemic on a random network. A case is infectious for one day, and on that day infects each
// of its contacts with one chance. So the final size is that of bond percolation.

#include "program.hpp"
#include "progress.hpp"
#include "state_hash.hpp"

#include <weft/bulk.hpp>
#include <weft/relation.hpp>
#include <weft/sim/rng.hpp>
#include <weft/weft.hpp>

#include <cstdio>

namespace {

using weft::Entity;

struct Susceptible {};
struct Infected {};
struct Recovered {};

struct Contact {};

struct Settings {
    std::size_t people = 200'000;
    double degree = 8;
    double transmission = 0.25;
    double rewire = 0;
    double fatality = 0;
    std::uint64_t seed = 1;
};

constexpr std::size_t first_cases = 100;

std::vector<Entity> everyone(weft::World& world) {
    return world.query().collect([](Entity person) { return person; });
}

/// Both ends are drawn at random, so each person's number of contacts follows Poisson's law.
void link_any_two(weft::Stage stage, const std::vector<Entity>& people, weft::Rng& rng) {
    const std::size_t first = rng.below(people.size());
    const std::size_t second = (first + 1 + rng.below(people.size() - 1)) % people.size();
    stage.link<Contact>(people[first], people[second]);
}

weft::World build_world(const Settings& s) {
    weft::World world = weft::Builder()
                            .toggled<Susceptible>()
                            .toggled<Infected>()
                            .toggled<Recovered>()
                            .relation<Contact>({.symmetric = true})
                            .seed(s.seed)
                            .build();
    weft::spawn_n(world, first_cases, [](std::size_t) { return Infected{}; });
    weft::spawn_n(world, s.people - first_cases, [](std::size_t) { return Susceptible{}; });
    world.iterate([&, people = everyone(world)](weft::Stage stage, weft::Rng rng) {
        for (auto links = static_cast<int>(s.degree / 2 + rng.uniform()); links > 0; --links) {
            link_any_two(stage, people, rng);
        }
    });
    world.insert_all();
    return world;
}

void spread(weft::World& world, const Settings& s) {
    const weft::IdSet cases = world.query().with<Infected>().ids();
    const weft::IdSet exposed = weft::Relation<Contact>(world).targets(cases);
    const weft::IdSet caught = world.query().in(exposed).with<Susceptible>().each(
        [&](Entity person, weft::Links<Contact> contacts, weft::View<const Infected> view,
            weft::Rng rng) {
            for (const auto& [other, contact] : contacts.from(person)) {
                if (view.has<Infected>(other) && rng.chance(s.transmission)) {
                    return true;
                }
            }
            return false;
        });

    world.remove(world.iterate_ids(cases, [&](weft::Rng rng) { return rng.chance(s.fatality); }));
    world.attach(cases, Recovered{});
    world.detach<Infected>(cases);
    world.attach(caught, Infected{});
    world.detach<Susceptible>(caught);
}

void rewire(weft::World& world, const Settings& s) {
    weft::Relation<Contact>(world).each(
        [&, people = everyone(world)](Entity a, Entity b, const Contact&, weft::Stage stage,
                                      weft::Rng rng) {
            if (rng.chance(s.rewire)) {
                stage.unlink<Contact>(a, b);
                link_any_two(stage, people, rng);
            }
        });
    world.insert_all();
}

template <class State>
double count(weft::World& world) {
    return static_cast<double>(world.query().with<State>().count());
}

std::string hash_of(weft::World& world) {
    example::StateHash hash;
    world.query().serial().each(
        [&](Entity person, const Recovered* recovered, weft::Links<Contact> contacts) {
            hash.add(person, int{recovered != nullptr});
            for (const auto& [other, contact] : contacts.from(person)) {
                hash.add(other);
            }
        });
    return hash.text();
}

} // namespace

int main(int argc, char** argv) {
    Settings s;
    std::string csv;
    example::Program program("weft-contacts",
                             "An epidemic on a random network, which starts with 100 cases.");
    program.number("--people", s.people, "The population, first cases included", first_cases,
                   100'000'000);
    program.number("--degree", s.degree, "A person's contacts, on average", 0, 1000);
    program.number("--transmission", s.transmission, "The chance that a case infects a contact", 0,
                   1);
    program.number("--rewire", s.rewire, "The share of the links that each day replaces", 0, 1);
    program.number("--fatality", s.fatality, "The chance that a case dies", 0, 1);
    program.number("--seed", s.seed, "Seed for the network, and for who is infected");
    program.file("--csv", csv, "Write each day's counts");

    return program.run(argc, argv, [&] {
        weft::World world = build_world(s);
        const weft::Relation<Contact> contacts(world);

        std::size_t day = 0;
        for (example::Progress progress(
                 csv, {"day", "susceptible", "infected", "recovered", "dead", "links"}, 0);
             ;) {
            progress.add(day,
                         {count<Susceptible>(world), count<Infected>(world),
                          count<Recovered>(world), static_cast<double>(s.people - world.size()),
                          static_cast<double>(contacts.size())});
            if (count<Infected>(world) == 0) {
                break;
            }
            ++day;
            spread(world, s);
            if (s.rewire > 0) {
                rewire(world, s);
            }
        }

        std::printf("people=%zu links=%zu days=%zu deaths=%zu attack_rate=%.6f hash=%s\n", s.people,
                    contacts.size(), day, s.people - world.size(),
                    1 - count<Susceptible>(world) / static_cast<double>(s.people),
                    hash_of(world).c_str());
    });
}
