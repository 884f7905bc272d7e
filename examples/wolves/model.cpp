#include "wolves/model.hpp"

#include <weft/bulk.hpp>
#include <weft/sim.hpp>

namespace wolves {

using weft::Entity;
using weft::Res;
using weft::Rng;
using weft::Sender;
using Kind = Happening::Kind;

namespace {

constexpr std::int32_t grass_energy = 5;
constexpr std::int32_t regrowth_steps = 20;
constexpr std::int32_t least_to_breed = 10;
constexpr std::array fertility{0.1, 0.01}; // By species.

using Flocks = weft::GroupBy<Cell>;  // The sheep on each cell.
using Pasture = weft::Contest<Cell>; // Sheep bid for grass,
using Hunt = weft::Contest<Entity>;  // and wolves for sheep.
using Meals = weft::Mailbox<std::int32_t>;

void walk(Animal& animal, Res<const Land> land, Rng rng) {
    const std::uint32_t side = land->side;
    const auto step = [&](std::uint32_t x) { return (x + side - 1 + rng.integer(0U, 2U)) % side; };
    const std::uint32_t x = step(static_cast<std::uint32_t>(animal.cell) % side);
    const std::uint32_t y = step(static_cast<std::uint32_t>(animal.cell) / side);
    animal.cell = Cell{y * side + x};
    --animal.energy;
}

/// A sheep's luck decides; among wolves, the strongest wins.
void bid(Entity e, const Animal& animal, Sender<Pasture> pasture, Sender<Hunt> hunt,
         Res<const Flocks> flocks, Rng rng) {
    if (animal.species == Species::sheep) {
        pasture.send(animal.cell, e, rng.uniform());
    } else if (const std::span<const Entity> prey = (*flocks)[animal.cell]; !prey.empty()) {
        hunt.send(prey[rng.below(prey.size())], e, static_cast<double>(animal.energy));
    }
}

void be_grazed(Grass& grass, Res<const Pasture> pasture, Sender<Meals> meals, Sender<News> news) {
    if (grass.steps_to_grow > 0) {
        --grass.steps_to_grow;
    } else if (const Entity sheep = pasture->winner(grass.cell)) {
        grass.steps_to_grow = regrowth_steps;
        meals.send(sheep, grass_energy);
        news.send({Kind::grazed, Species::sheep, grass_energy});
    }
}

/// The wolf gets all that the sheep had.
bool be_hunted(Entity e, Animal& sheep, Res<const Hunt> hunt, Sender<Meals> meals) {
    const Entity wolf = hunt->winner(e);
    if (wolf) {
        meals.send(wolf, sheep.energy);
        sheep.energy = 0;
    }
    return static_cast<bool>(wolf);
}

void eat(Entity e, Animal& animal, Res<const Meals> meals) {
    for (const std::int32_t energy : (*meals)[e]) {
        animal.energy += energy;
    }
}

void breed(Animal& parent, weft::Stage stage, Sender<News> news, Rng rng) {
    if (parent.energy >= least_to_breed && rng.chance(fertility[std::size_t(parent.species)])) {
        const Animal young{parent.species, parent.cell, parent.energy / 2};
        parent.energy -= young.energy;
        if (young.species == Species::sheep) {
            stage.insert(young, Sheep{});
        } else {
            stage.insert(young, Wolf{});
        }
        news.send({Kind::born, young.species, 0});
    }
}

} // namespace

weft::World build_world(Land land, std::uint64_t seed) {
    weft::Builder builder;
    builder.with<Animal>().with<Sheep>().with<Wolf>().with<Grass>().resource(land);
    builder.resource<Flocks>("flocks", weft::transient)
        .resource<Pasture>()
        .resource<Hunt>()
        .resource<Meals>();
    weft::World world = builder.resource<News>().seed(seed).build();

    const std::uint32_t cells = land.side * land.side;
    weft::spawn_n(world, cells, [](std::size_t i, Rng rng) {
        return Grass{static_cast<Cell>(i), rng.integer(0, regrowth_steps)};
    });
    const auto animal = [&](Species species, Rng& rng) {
        return Animal{species, static_cast<Cell>(rng.below(cells)), rng.integer(5, 20)};
    };
    weft::spawn_n(world, cells / 8, [&](std::size_t, Rng rng) {
        return std::pair{animal(Species::sheep, rng), Sheep{}};
    });
    weft::spawn_n(world, cells / 50, [&](std::size_t, Rng rng) {
        return std::pair{animal(Species::wolf, rng), Wolf{}};
    });
    return world;
}

void add_rules(const weft::StepList& steps) {
    steps.system("walk", walk);
    steps.index<Flocks>("flocks",
                        [](Entity e, const Animal& a) {
                            return std::pair{a.cell, e};
                        })
        .with<Sheep>();
    steps.system("bid", bid);
    steps.system("grass", be_grazed);
    steps.system("sheep eat", eat).with<Sheep>();
    const weft::Capture killed = steps.system("hunt", be_hunted).with<Sheep>().capture();
    steps.system("wolves eat", eat).with<Wolf>();
    steps.system("breed", breed);

    const weft::Capture dead =
        killed | steps.system("starve", [](const Animal& a) { return a.energy <= 0; }).capture();
    steps
        .system("mourn",
                [](const Animal& a, Sender<News> news) {
                    news.send({Kind::died, a.species, -a.energy});
                })
        .in(dead);
    steps.remove_entities(dead);
}

Totals count(weft::World& world) {
    return {static_cast<std::int64_t>(world.query().with<Sheep>().count()),
            static_cast<std::int64_t>(world.query().with<Wolf>().count()),
            world.query().reduce(
                std::int64_t{0}, [](const Animal& a) { return a.energy; }, std::plus{})};
}

Totals forecast(Totals before, const News& news) {
    Totals after = before;
    after.energy -= before.sheep + before.wolves;
    for (const auto [kind, species, energy] : news) {
        (species == Species::sheep ? after.sheep : after.wolves) +=
            int{kind == Kind::born} - int{kind == Kind::died};
        after.energy += energy;
    }
    return after;
}

} // namespace wolves
