// Ants wander until they find food, and carry it home, laying a scent that diffuses and
// fades. Those without a load turn towards the scent, so trails form between the nest and the food.

#include "ants/model.hpp"

#include <weft/bulk.hpp>
#include <weft/io/serialized.hpp>
#include <weft/sim/contest.hpp>
#include <weft/sim/rng.hpp>

namespace ants {

namespace {

using weft::Entity;
using weft::Res;
using weft::Sender;
using Bites = weft::Contest<Cell>; ///< A cell gives one unit in a step, so it never gives too much.

constexpr std::array<Cell, 8> headings{
    {{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}};

Cell ahead(const Ant& ant, int turn) {
    return ant.cell + headings[std::size_t(ant.heading + turn) % 8];
}

void walk(Ant& ant, Res<const Scent> scent, Res<const Food> food, weft::Rng rng) {
    const auto appeal = [&](int turn) {
        const Cell home = nest_of(*food) - ant.cell;
        const Cell step = ahead(ant, turn) - ant.cell;
        const double pull = ant.load > 0 ? double(home.x * step.x + home.y * step.y > 0)
                                         : double((*scent)[ahead(ant, turn)]);
        return (turn == 0 ? 0.06 : 0.01) + pull * pull;
    };
    const int turn = int(rng.choice({appeal(-1), appeal(0), appeal(1)})) - 1;
    const bool is_blocked = !food->contains(ahead(ant, turn));
    ant.cell = is_blocked ? ant.cell : ahead(ant, turn);
    ant.heading = (ant.heading + 8 + (is_blocked ? 3 : turn)) % 8;
}

void bite(Entity self, const Ant& ant, Res<const Food> food, Sender<Bites> bites) {
    if (ant.load == 0 && (*food)[ant.cell] > 0 && ant.cell != nest_of(*food)) {
        bites.send(ant.cell, self);
    }
}

void carry(Entity self, Ant& ant, Res<const Bites> bites, Res<const Food> food,
           Sender<Food> add_food, Sender<Scent> add_scent) {
    const Cell home = nest_of(*food) - ant.cell;
    if (bites->winner(ant.cell) == self) {
        add_food.send({ant.cell, -1});
        ant = {ant.cell, (ant.heading + 4) % 8, 1};
    } else if (ant.load > 0 && std::max(std::abs(home.x), std::abs(home.y)) <= 3) {
        add_food.send({nest_of(*food), ant.load});
        ant = {ant.cell, (ant.heading + 4) % 8, 0};
    } else if (ant.load > 0) {
        add_scent.send({ant.cell, 1});
    }
}

} // namespace

void add_rules(weft::Schedule& rules) {
    rules.system("walk", &walk);
    rules.system("bite", &bite);
    rules.system("carry", &carry);
    rules.update<Scent>("diffuse", [](const Scent::Stencil& s) {
        const float next = 0.78F * s(0, 0) + 0.05F * (s(1, 0) + s(-1, 0) + s(0, 1) + s(0, -1));
        return next > 1e-6F ? next : 0; // Or it would fade into slow subnormal numbers.
    });
    rules.fold<Carried>(
        "count", [](Carried& total, const Ant& ant) { total.food += ant.load; },
        [](Carried& into, const Carried& from) { into.food += from.food; });
}

weft::World build_world(std::uint64_t seed) {
    return weft::Builder()
        .seed(seed)
        .with<Ant>("ant")
        .resource<Scent>("scent", weft::serialized)
        .resource<Food>("food", weft::serialized)
        .resource<Bites>("bites", weft::transient)
        .resource(Settings{.seed = seed}, "settings")
        .resource<Carried>("carried")
        .build();
}

void populate(weft::World& world, int size, std::size_t ants) {
    Food food({size, size});
    for (const Cell centre :
         {Cell{size / 6, size / 4}, {5 * size / 6, size / 2}, {size / 3, 7 * size / 8}}) {
        for (const Cell cell : food.von_neumann(centre, size / 16)) {
            food[cell] = 20;
        }
        food[centre] = 20;
    }
    weft::spawn_n(world, ants, [nest = nest_of(food)](std::size_t i) {
        return Ant{nest, std::int32_t(i % 8), 0};
    });
    world.resource<Settings>().food_at_start = 20 * std::ranges::count(food.values(), 20);
    world.resource<Scent>() = Scent(food.extent());
    world.resource<Food>() = std::move(food);
}

} // namespace ants
