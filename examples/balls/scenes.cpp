#include "balls/scenes.hpp"

#include <weft/io/pack.hpp>
#include <weft/json.hpp>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace balls {

std::optional<Setup> add_scene(weft::World& world, const std::string& path) {
    const weft::Query added = world.query().in(weft::json::Scene::from_file(world, path).spawn());
    std::optional<Setup> setup;
    added.serial().each([&](const Setup& own) { setup = own; });
    if (setup && std::clamp(setup->radius, 0.1F, height / 2.0F) != setup->radius) {
        throw std::runtime_error(path + ": the radius must be from 0.1 to " +
                                 std::to_string(height / 2));
    }
    world.remove(added.with<Setup>().without<Position>().ids());
    world.detach<Setup>(added.ids());
    if (added.without<Position>().count() > 0) {
        throw std::runtime_error(path + ": each ball needs a position");
    }

    world.attach(added.without<Speed>().ids(), Speed{});
    world.attach(added.without<Look>().ids(), Look{90, 90, 90, 255});
    world.attach(added.ids(), Screen{});
    added.each([&](const Position& p, const Speed& v, Screen& screen) {
        if (!(std::abs(p.x) + std::abs(p.y) + std::abs(v.x) + std::abs(v.y) < 30'000)) {
            throw std::runtime_error(
                path + ": a ball's position and speed must add up to less than 30000");
        }
        screen = to_screen(p);
    });
    return setup;
}

std::string scene_of(weft::World& world) {
    const Rules rules = world.resource<const Rules>();
    weft::World copy = build_world(weft::Builder(), rules);
    copy.spawn(Setup{rules.radius, rules.collide});
    const weft::IdSet all = weft::merge(copy, weft::pack(world, world.query().ids()));
    copy.detach<Screen>(all); // It follows from the position.
    return weft::json::scene_of(copy, copy.query().ids());
}

} // namespace balls
