#include "growth/workloads.hpp"

#include <weft/json.hpp>
#include <weft/schedule.hpp>
#include <weft/sim.hpp>
#include <weft/weft.hpp>

#include <array>
#include <optional>
#include <stdexcept>
#include <vector>

namespace growth {

namespace {

using weft::Entity;

struct Unit {
    Entity spawner;
};
struct Spawner {
    Entity next;
};
struct Body {
    int health;
};
struct Place {
    weft::Point<2, float> at;
};

weft::Builder spawners() {
    return weft::Builder().threads(1).with<Unit>().with<Spawner>().with<Body>();
}

void keep_handles_from_hooks(std::size_t size) {
    std::optional<weft::Prefab> successor;
    const auto replace = [&](const Unit& unit, weft::View<Spawner> view, weft::Stage stage) {
        view.get<Spawner>(unit.spawner).next = stage.instantiate(*successor);
    };
    weft::World world = spawners().on_remove<Unit>(replace).build();
    successor.emplace(world).set(Body{10}).add_child(weft::Prefab(world).set(Body{1}));
    for (std::size_t i = 0; i < size; ++i) {
        world.stage().remove(world.spawn(Unit{world.spawn(Spawner{})}));
    }
    world.insert_all();
}

void keep_handles_of_open_batches(std::size_t size) {
    weft::World world = spawners().build();
    std::vector<weft::Batch> batches;
    for (std::size_t i = 0; i < size; ++i) {
        world.insert(Spawner{batches.emplace_back(world.batch(i)).insert(Body{})});
    }
    world.insert_all();
}

/// Each tick has one letter due, so the ticks together must cost what the letters do.
void wait_for_timers(std::size_t size) {
    using Alarms = weft::Timers<int>;
    weft::World world = spawners().resource<Alarms>().build();
    for (std::size_t i = 0; i < size; ++i) {
        world.resource<Alarms>().send(world.spawn(Body{}), i + 1, 1);
    }
    weft::Schedule frame(world);
    frame
        .system("wake", [](Entity e, Body& body,
                           weft::Res<const Alarms> due) { body.health += (*due)[e][0]; })
        .with_mail<Alarms>();
    for (std::size_t i = 0; i < size; ++i) {
        frame.run(1);
    }
}

/// Each commit has one birth and one death.
void live_in_spaces(std::size_t size) {
    using Cells = weft::CellSpace<2>;
    using Points = weft::PointSpace<2>;
    const auto length = static_cast<float>(size);
    weft::World world = spawners()
                            .resource(Cells({size, 1}))
                            .resource(Points(weft::Box<2>::bounded({}, {length, 1}), 1))
                            .build();
    for (std::size_t i = 0; i < size; ++i) {
        const Points::Place point({static_cast<float>(i), 0});
        world.stage().remove(world.spawn(Cells::Place({i, 0}), point));
        world.insert(Cells::Place({i, 0}), point);
        world.insert_all();
    }
}

void publish_while_all_are_held(std::size_t size) {
    weft::World world = spawners().build();
    world.spawn(Body{});
    weft::Published<Body> bodies;
    weft::Schedule frame(world);
    frame.publish("bodies", bodies, [](const Body& body) { return body; });
    std::vector<weft::Published<Body>::Frame> recording;
    for (std::size_t i = 0; i < size; ++i) {
        frame.run(1);
        recording.push_back(bodies.latest());
    }
}

/// The entities lie along a line from the origin to `end`, and each search is `offset` from one.
void find_nearest(std::size_t size, weft::Point<2, float> end, weft::Point<2, float> offset) {
    weft::World world = weft::Builder().threads(1).with<Place>().build();
    weft::spawn_n(world, size, [&](std::size_t i) {
        const float part = static_cast<float>(i * 7919 % size) / static_cast<float>(size);
        return Place{{part * end[0], part * end[1]}};
    });
    weft::Grid<2, int> grid({{0, 0}, {2000, 2000}}, 500);
    grid.build(world.query(), [](const Place& place) { return std::pair(place.at, 0); });
    world.iterate([&](Entity entity, const Place& place) {
        if (!grid.nearest({place.at[0] + offset[0], place.at[1] + offset[1]}, entity)) {
            throw std::logic_error("a search found nobody");
        }
    });
}

/// Each entity is a child of the next, and names it in a member too.
void read_and_write_a_scene(std::size_t size) {
    std::string text = R"({"prefabs": {"body": {"children": [{"name": "arm"}]}}, "entities": [)";
    for (std::size_t i = 0; i < size; ++i) {
        const std::string next = '"' + std::to_string(i + 1) + '"';
        text += R"({"prefab": "body", "name": ")" + std::to_string(i) + R"(", "parent": )";
        text += next + R"(, "components": {"unit": {"spawner": )";
        text += (i % 2 == 0 ? next : "\"arm\"") + "}}}, ";
    }
    text += R"({"name": ")" + std::to_string(size) + "\"}]}";
    weft::World world = weft::Builder().threads(1).with<Unit>("unit").build();
    static_cast<void>(weft::json::scene_of(world, weft::json::Scene(world, text).spawn()));
}

void tie_children_to_their_root(std::size_t size) {
    weft::World world = spawners().build();
    weft::Prefab root(world, "root");
    const weft::Prefab child = weft::Prefab(world).set(Unit{weft::Prefab::handle("root")});
    for (std::size_t i = 0; i < size; ++i) {
        root.add_child(child);
    }
    weft::instantiate(world, root);
    world.stage().instantiate(root);
    world.insert_all();
}

} // namespace

std::span<const Workload> workloads() {
    static constexpr std::array all{
        Workload{"hooks that keep the handles of prefabs", 200, keep_handles_from_hooks},
        Workload{"reading and writing a scene", 300, read_and_write_a_scene},
        Workload{"a prefab whose children name their root", 300, tie_children_to_their_root},
        Workload{"a tick for each timer", 200, wait_for_timers},
        Workload{"births and deaths in live spaces", 50, live_in_spaces},
        Workload{"handles of open batches", 200, keep_handles_of_open_batches},
        Workload{"publishing while all results are held", 500, publish_while_all_are_held},
        Workload{"nearest on one spot", 500,
                 [](std::size_t size) {
                     find_nearest(size, {0, 0}, {0, 0});
                 }},
        Workload{"nearest from far off a straight line", 3000,
                 [](std::size_t size) {
                     find_nearest(size, {1, 0}, {0, 1900});
                 }},
        Workload{"nearest from far off a slanting line", 3000, [](std::size_t size) {
                     find_nearest(size, {1000, 1000}, {700, -700});
                 }}};
    return all;
}

} // namespace growth
