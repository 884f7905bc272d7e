#include "lockstep/battle.hpp"

#include <weft/json.hpp>
#include <weft/local.hpp>
#include <weft/next.hpp>
#include <weft/prefab.hpp>
#include <weft/relation.hpp>
#include <weft/sim.hpp>

#include <algorithm>
#include <cmath>

namespace lockstep {

using weft::Entity;
using weft::Res;
using weft::Time;

namespace {

constexpr float reach = 4;
constexpr std::uint64_t search_ticks = 6;

constexpr std::string_view own_armies =
#include "armies.json.inc"
    ;

struct Hit {
    int damage;
    bool stuns;
};
using Hits = weft::Mailbox<Hit>;
using Neighbours = weft::Grid<2, Army>;

/// An army goes on to its old goal until the route to the new one is due.
struct March {
    Cell goal;
    Cell next_goal;
    std::uint64_t due_tick;
};
using Marches = std::array<March, 2>;

Cell cell_of(Pos p, const Settings& settings) {
    const auto along = [&](float x) {
        return std::clamp(static_cast<int>(x / settings.side() * cells_a_side), 0,
                          cells_a_side - 1);
    };
    return {along(p.x), along(p.y)};
}

/// Fills the armies up, at their own edges of the field after the first tick.
void add_recruiting(weft::Schedule& tick, weft::World& world, const weft::json::Scene& armies) {
    tick.job("recruit",
             [archer = armies.prefab("archer"), brute = armies.prefab("brute"),
              units = world.query().with<Army>()](weft::Stage stage, Res<const Settings> settings,
                                                  Res<const Time> time, weft::Rng rng) {
                 for (std::size_t i = units.count(); i < settings->units; ++i) {
                     const Army army{static_cast<std::uint32_t>(rng.below(2))};
                     const float depth = rng.uniform(0.0F, time->tick == 0 ? 0.55F : 0.05F);
                     const Pos at{settings->side() * (army.number == 0 ? depth : 1 - depth),
                                  rng.uniform(0.0F, settings->side())};
                     stage.instantiate(rng.chance(0.7) ? archer : brute, at, army);
                 }
             });
}

void add_marching(weft::Schedule& tick) {
    // A route takes effect at a fixed tick, however soon the search ends. If it is late, this
    // waits.
    tick.job("plan", [](Res<const Inputs> inputs, Res<Marches> marches, Res<Routes> routes,
                        Res<const Time> time) {
        for (std::size_t army = 0; army < 2; ++army) {
            March& march = (*marches)[army];
            if (time->tick >= march.due_tick) {
                march = {march.next_goal, (*inputs)[army].goal, time->tick + search_ticks};
                routes->start_search(march.next_goal);
            }
            routes->follow(army, march.goal);
        }
    });
    tick.system("march",
                [](Pos& p, const Army& army, Res<const Routes> routes, Res<const Settings> settings,
                   weft::Rng rng) {
                    const Cell step = routes->step_from(army.number, cell_of(p, *settings));
                    p.x += 0.1F * static_cast<float>(step.x) + rng.uniform(-0.3F, 0.3F);
                    p.y += 0.1F * static_cast<float>(step.y) + rng.uniform(-0.3F, 0.3F);
                })
        .without<Stunned>();
}

void add_shooting(weft::Schedule& tick) {
    tick.job("index", [](weft::World& world) {
        world.resource<Neighbours>().build(world.query(), [](const Pos& p, const Army& army) {
            return std::pair{weft::Point<2>{p.x, p.y}, army};
        });
    });
    const auto shoot = [](Entity unit, const Pos& p, const Army& army, weft::Links<OwnedBy> owned,
                          weft::View<const Weapon> weapons, Res<const Neighbours> neighbours,
                          Res<const Time> time, weft::Sender<Hits> hits) {
        for (const auto& [item, link] : owned.to(unit)) {
            const Weapon& weapon = weapons.get<Weapon>(item);
            if ((time->tick + unit.bits()) % std::max(weapon.period, 1U) != 0) {
                continue;
            }
            neighbours->for_each_neighbour(unit, {p.x, p.y}, [&](const Neighbours::Neighbour& n) {
                if (n.value.number == army.number) {
                    return weft::Next::go_on;
                }
                hits.send(n.entity, {weapon.damage, weapon.stuns});
                return weft::Next::stop;
            });
        }
    };
    tick.system("shoot", shoot).without<Stunned>();
}

void add_suffering(weft::Schedule& tick) {
    const auto is_in_spell = [](const Pos& p, const Army& army, Res<const Inputs> inputs,
                                Res<const Settings> settings) {
        return cell_of(p, *settings) == (*inputs)[1 - army.number].spell;
    };
    const auto suffer = [](Entity unit, Health& health, const Burning* burning,
                           Res<const Hits> hits) {
        bool is_stunned = false;
        for (const Hit& hit : (*hits)[unit]) {
            health.left -= hit.damage;
            is_stunned |= hit.stuns;
        }
        health.left -= burning != nullptr ? 1 : 0;
        return std::pair{health.left <= 0, is_stunned};
    };
    const weft::Capture lit = tick.system("cast", is_in_spell).capture();
    const auto [dead, stunned] = tick.system("suffer", suffer).captures<2>();

    tick.detach<Burning>(tick.system("burn", [](Burning& b) { return --b.ticks == 0; }).capture());
    tick.detach<Stunned>(tick.system("wake", [](Stunned& s) { return --s.ticks == 0; }).capture());
    tick.attach(lit, Burning{40});
    tick.attach(stunned, Stunned{15});
    tick.remove_entities(dead);
}

} // namespace

float Settings::side() const {
    return 20 + 3 * std::sqrt(static_cast<float>(units));
}

weft::World build_world(const Settings& settings, int threads) {
    const Cell middle{cells_a_side / 2, cells_a_side / 2};
    const March start{middle, middle, 0};
    const auto field = weft::Box<2>::bounded({0, 0}, {settings.side(), settings.side()});
    return weft::Builder()
        .with<Pos>("pos")
        .with<Army>("army")
        .with<Health>("health")
        .with<Weapon>("weapon")
        .with<Burning>("burning")
        .with<Stunned>("stunned")
        .toggled<Burning>()
        .toggled<Stunned>()
        .relation<OwnedBy>("owned by", {.exclusive = true, .remove_with_target = true})
        .with<Selected>("selected", weft::local)
        .with<Mesh>("mesh", weft::local)
        .resource(settings, "settings")
        .resource<Inputs>("inputs")
        .resource(Marches{start, start}, "marches")
        .resource<Hits>("hits", weft::transient)
        .resource(Neighbours(field, reach), "neighbours", weft::transient)
        .resource(Routes(settings.seed), "routes", weft::local)
        .seed(settings.seed)
        .threads(threads)
        .build();
}

void add_steps(weft::Schedule& tick, weft::World& world, const std::string& armies_path) {
    add_recruiting(tick, world,
                   armies_path.empty() ? weft::json::Scene(world, own_armies)
                                       : weft::json::Scene::from_file(world, armies_path));
    add_marching(tick);
    add_shooting(tick);
    add_suffering(tick);
}

} // namespace lockstep
