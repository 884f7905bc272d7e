#include "agents/models.hpp"

namespace agents {

namespace wolfsheep {

using Pasture = weft::CellSpace<2>; ///< Only the sheep need to be found.
using Grass = weft::Field<2, int>;  ///< The steps until it has grown.

struct Sheep {
    double energy, fertility, meal = 5;
};
struct Wolf {
    Pasture::Cell at;
    double energy, fertility, meal = 13;
};
struct Rules {
    int side, sheep, wolves, regrowth;
    double sheep_fertility, wolf_fertility;
};

void graze(Entity self, Sheep& sheep, Pasture::Place& place, Res<Pasture> pasture, Res<Grass> grass,
           Res<const Rules> rules, weft::Stage stage, Rng rng) {
    pasture->move(place, pasture->random_step(*place, rng));
    sheep.energy -= 1;
    if (int& wait = (*grass)[*place]; wait == 0) {
        sheep.energy += sheep.meal;
        wait = rules->regrowth;
    }
    if (sheep.energy < 1) {
        stage.remove(self);
    } else if (rng.chance(sheep.fertility)) {
        sheep.energy /= 2;
        stage.insert(sheep, place);
    }
}

void hunt(Entity self, Wolf& wolf, Res<Pasture> pasture, weft::Stage stage, Rng rng) {
    wolf.at = pasture->random_step(wolf.at, rng);
    wolf.energy -= 1;
    if (const std::span<const Entity> here = pasture->at(wolf.at); !here.empty()) {
        const Entity prey = here[rng.below(here.size())];
        pasture->remove(prey, wolf.at);
        stage.remove(prey);
        wolf.energy += wolf.meal;
    }
    if (wolf.energy < 0) {
        stage.remove(self);
    } else if (rng.chance(wolf.fertility)) {
        wolf.energy /= 2;
        stage.insert(wolf);
    }
}

} // namespace wolfsheep

Results run_wolfsheep(weft::Builder builder, Rng rng, bool is_large) {
    using namespace wolfsheep;
    const Rules rules =
        is_large ? Rules{100, 1000, 500, 10, 0.4, 0.2} : Rules{25, 60, 40, 20, 0.2, 0.1};
    const Pasture pasture({rules.side, rules.side});
    Grass grass(pasture.extent());
    for (int& wait : grass.values()) {
        wait = rng.chance(0.5) ? 0 : rng.integer(1, rules.regrowth);
    }
    weft::World world = builder.with<Sheep>()
                            .with<Wolf>()
                            .resource(rules)
                            .resource(pasture)
                            .resource(grass)
                            .build();
    for (int i = 0; i < rules.sheep; ++i) {
        const Sheep sheep{double(rng.integer(1, 10)), rules.sheep_fertility};
        world.spawn(sheep, Pasture::Place(pasture.random_cell(rng)));
    }
    for (int i = 0; i < rules.wolves; ++i) {
        world.spawn(
            Wolf{pasture.random_cell(rng), double(rng.integer(1, 26)), rules.wolf_fertility});
    }
    weft::Schedule step(world);
    step.system("graze", graze).shuffled();
    step.commit();
    step.system("hunt", hunt).shuffled();
    step.update<Grass>("grow", [](const Grass::Stencil& s) { return std::max(s(0, 0) - 1, 0); });
    for (int i = 0; i < 100; ++i) {
        step.run(1);
    }
    return {{"sheep", double(world.query().with<Sheep>().count())},
            {"wolves", double(world.query().with<Wolf>().count())}};
}

} // namespace agents
