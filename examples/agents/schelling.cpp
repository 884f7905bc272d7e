#include "agents/models.hpp"

namespace agents {

namespace schelling {

using Town = weft::CellSpace<2>;

struct Resident {
    int group;
    bool is_happy;
};
struct Rules {
    int side, residents, radius, least_alike;
};

void act(Resident& self, Town::Place& home, Res<Town> town, weft::View<const Resident> others,
         Res<const Rules> rules, Rng rng) {
    int alike = 0;
    town->neighbours(home, rules->radius, [&](Entity other) {
        alike += others.get<Resident>(other).group == self.group;
    });
    self.is_happy = alike >= rules->least_alike;
    if (!self.is_happy) {
        town->move(home, town->random_empty(rng));
    }
}

} // namespace schelling

Results run_schelling(weft::Builder builder, Rng rng, bool is_large) {
    using namespace schelling;
    const Rules rules = is_large ? Rules{100, 8000, 2, 8} : Rules{40, 1000, 1, 3};
    weft::World world =
        builder.with<Resident>().resource(rules).resource(Town({rules.side, rules.side})).build();
    for (int i = 0; i < rules.residents; ++i) {
        world.spawn(Resident{i % 2, false},
                    Town::Place(world.resource<const Town>().random_empty(rng)));
    }
    weft::Schedule step(world);
    step.system("act", act).shuffled();
    for (int i = 0; i < 20; ++i) {
        step.run(1);
    }
    const weft::IdSet happy = world.iterate([](const Resident& self) { return self.is_happy; });
    return {{"happy", static_cast<double>(happy.size()) / rules.residents}};
}

} // namespace agents
