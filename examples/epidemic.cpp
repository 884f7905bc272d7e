// The Reed-Frost epidemic. In each generation, each case infects each susceptible person with the
// chance R0 / N, and then recovers. A person's state is a tag, so changing it for a whole set is
// one batch move between tables.

#include "inspection.hpp"
#include "program.hpp"
#include "progress.hpp"
#include "state_hash.hpp"

#include <weft/bulk.hpp>
#include <weft/sim/rng.hpp>
#include <weft/weft.hpp>

#include <cstdio>

namespace {

struct Susceptible {};
struct Infected {};
struct Recovered {};

constexpr std::size_t first_cases = 100;

/// By squaring, since `std::pow` differs in its last bit between C libraries.
double power(double base, std::size_t exponent) {
    double result = 1;
    for (; exponent > 0; exponent /= 2, base *= base) {
        result *= exponent % 2 == 1 ? base : 1;
    }
    return result;
}

void spread(weft::World& world, double contact) {
    const weft::IdSet cases = world.query().with<Infected>().ids();
    const double risk = 1 - power(1 - contact, cases.size());
    const weft::IdSet caught =
        world.query().with<Susceptible>().each([risk](weft::Rng rng) { return rng.chance(risk); });

    world.attach(cases, Recovered{});
    world.detach<Infected>(cases);
    world.attach(caught, Infected{});
    world.detach<Susceptible>(caught);
}

template <class State>
double count(weft::World& world) {
    return static_cast<double>(world.query().with<State>().count());
}

} // namespace

int main(int argc, char** argv) {
    std::size_t people = 1'000'000;
    double r0 = 2;
    std::uint64_t seed = 1;
    std::string csv;
    example::Program program("weft-epidemic", "A Reed-Frost epidemic that starts with 100 cases.");
    program.number("--people", people, "The population, first cases included", first_cases,
                   1'000'000'000);
    program.number("--r0", r0, "How many one case infects while all are susceptible", 0, 100);
    program.number("--seed", seed, "Seed for who is infected");
    program.file("--csv", csv, "Write each generation's counts");
    example::Inspection::Options inspect;
    inspect.offer_to(program);

    return program.run(argc, argv, [&] {
        weft::World world = weft::Builder()
                                .with<Susceptible>()
                                .with<Infected>()
                                .with<Recovered>()
                                .seed(seed)
                                .build();
        example::Inspection inspection(inspect, world);
        weft::spawn_n(world, first_cases, [](std::size_t) { return Infected{}; });
        weft::spawn_n(world, people - first_cases, [](std::size_t) { return Susceptible{}; });
        const auto everyone = static_cast<double>(people);

        std::size_t generation = 0;
        for (example::Progress progress(csv, {"generation", "susceptible", "infected", "recovered"},
                                        0);
             ;) {
            progress.add(generation, {count<Susceptible>(world), count<Infected>(world),
                                      count<Recovered>(world)});
            if (count<Infected>(world) == 0) {
                break;
            }
            inspection.poll();
            spread(world, r0 / everyone);
            ++generation;
        }

        example::StateHash hash;
        world.query().with<Recovered>().serial().each([&](weft::Entity e) { hash.add(e); });
        std::printf("people=%zu r0=%g generations=%zu attack_rate=%.6f hash=%s\n", people, r0,
                    generation, count<Recovered>(world) / everyone, hash.text().c_str());
    });
}
