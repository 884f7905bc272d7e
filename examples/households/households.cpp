// An epidemic among people who live in households. Python gives it a population and its rates, runs
// it, and reads the curve: see fit.py.

#include <weft/python.hpp>
#include <weft/relation.hpp>
#include <weft/sim.hpp>

#include <cmath>

namespace households {

using weft::Entity;
using weft::Res;

enum class State : std::uint8_t { susceptible, infected, recovered };

// Components.
struct Person {
    std::uint32_t household;
    std::uint8_t age;
};
struct Health {
    State state;
};
struct Exposure {
    int infected_housemates = 0;
};

// A relation.
struct LivesWith {};

// Resources.
struct Rates {
    double transmission = 0.3; ///< Each day, in the town.
    double at_home = 0.05;     ///< Each day, from each infected housemate.
    double recovery = 0.2;
};
struct Census {
    int people = 0;
    int infected = 0;
};
struct Curve {
    std::vector<int> infected; ///< At the start of each day.
};

struct Model {
    explicit Model(std::uint64_t seed)
        : world(weft::Builder()
                    .with<Person>("person")
                    .with<Health>("health")
                    .with<Exposure>("exposure")
                    .relation<LivesWith>("lives_with", {.symmetric = true})
                    .resource<Rates>("rates")
                    .resource<Census>("census")
                    .resource<Curve>("curve")
                    .seed(seed)
                    .threads(1) // The cores go to the replicates.
                    .build()) {
        day.fold<Census>(
            "count",
            [](Census& census, const Health& health) {
                ++census.people;
                census.infected += health.state == State::infected ? 1 : 0;
            },
            [](Census& all, const Census& part) {
                all.people += part.people;
                all.infected += part.infected;
            });
        day.job("record", [](Res<const Census> census, Res<Curve> curve) {
            curve->infected.push_back(census->infected);
        });
        day.system("meet at home",
                   [](Entity person, Exposure& exposure, weft::Links<LivesWith> home,
                      weft::View<const Health> others) {
                       exposure.infected_housemates = 0;
                       for (const auto& [other, link] : home.from(person)) {
                           exposure.infected_housemates +=
                               others.get<Health>(other).state == State::infected ? 1 : 0;
                       }
                   });
        day.system("fall ill or recover",
                   [](Health& health, const Exposure& exposure, Res<const Rates> rates,
                      Res<const Census> census, weft::Rng rng) {
                       const double risk = rates->transmission * census->infected / census->people +
                                           rates->at_home * exposure.infected_housemates;
                       if (health.state == State::susceptible && rng.chance(1 - std::exp(-risk))) {
                           health.state = State::infected;
                       } else if (health.state == State::infected && rng.chance(rates->recovery)) {
                           health.state = State::recovered;
                       }
                   });
    }

    weft::World world;
    weft::Schedule day{world};
};

} // namespace households

PYBIND11_MODULE(households, module) {
    module.def("make", [](std::uint64_t seed) {
        const auto model = std::make_shared<households::Model>(seed);
        return weft::python::hand_over(model, model->world, model->day);
    });
}
