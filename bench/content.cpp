// Times a pass by name beside the typed one, and the reading of a scene beside the parsing of its
// JSON, and beside flecs if that is there.

#include "program.hpp"
#include "side_by_side.hpp"

#include <weft/json.hpp>
#include <weft/weft.hpp>

#include <nlohmann/json.hpp>

#ifdef WEFT_BENCH_FLECS
#include <flecs.h>
#endif

namespace bench {

namespace {

struct Mana {
    float now, rate, max;
};
struct Place {
    float x, y, z;
};

void require_that(bool holds, const char* what) {
    if (!holds) {
        throw std::logic_error(what);
    }
}

void time_passes(std::size_t entities, int rounds) {
    using weft::Kind;
    weft::World typed = weft::Builder().with<Mana>("mana").build();
    std::vector<weft::dynamic::Member> members(3);
    for (std::size_t i = 0; const char* name : {"now", "rate", "max"}) {
        members[i].name = name;
        members[i++].kind = Kind::f32;
    }
    weft::World named = weft::Builder().with_dynamic("mana", members).build();
    const weft::dynamic::Type mana(named, "mana");
    for (weft::World* world : {&typed, &named}) {
        for (std::size_t i = 0; i < entities; ++i) {
            world->insert();
        }
        attach(*world, world->insert_all(),
               weft::json::value_of({*world, "mana"}, R"({"rate": 1, "max": 1e6})"));
    }
    const auto now = mana.member<float>("now");
    const auto rate = mana.member<float>("rate");
    const auto max = mana.member<float>("max");
    const weft::dynamic::Uses uses{.writes = {mana}};
    const auto regenerate = [&](const weft::dynamic::Run& run) {
        const auto nows = run.write(now);
        const auto rates = run.read(rate);
        const auto maxes = run.read(max);
        for (std::size_t i = 0; i < nows.size(); ++i) {
            nows[i] = std::min(nows[i] + rates[i], maxes[i]);
        }
    };
    std::printf("A pass over %zu entities\n", entities);
    compare(
        "by name", "typed", 20 * rounds, [&] { each(named.query(), uses, regenerate); },
        [&] { typed.iterate([](Mana& m) { m.now = std::min(m.now + m.rate, m.max); }); });
    require_that(weft::json::get(typed, typed.query().first()) ==
                     weft::json::get(named, named.query().first()),
                 "the passes disagree");
}

Place place_of(std::size_t i) {
    return {static_cast<float>(i % 1000) / 8, static_cast<float>(i % 777) / 10, 1};
}

#ifdef WEFT_BENCH_FLECS
flecs::world make_flecs_world() {
    flecs::world world;
    world.component<Place>("place").member<float>("x").member<float>("y").member<float>("z");
    world.component<Mana>("mana").member<float>("now").member<float>("rate").member<float>("max");
    return world;
}

void time_beside_flecs(std::size_t entities, int rounds, const Action& ours) {
    const flecs::world original = make_flecs_world();
    for (std::size_t i = 0; i < entities; ++i) {
        original.entity().set(place_of(i)).set(Mana{1, 0.5F, 100});
    }
    const flecs::string text = original.to_json();
    compare("read", "flecs's from_json", rounds, ours, [&] {
        flecs::world world = make_flecs_world();
        require_that(world.from_json(text.c_str()) != nullptr &&
                         static_cast<std::size_t>(world.count<Place>()) == entities,
                     "flecs has not read its scene");
    });
}
#endif

void time_scene(std::size_t entities, int rounds) {
    const weft::Builder builder = weft::Builder().with<Place>("place").with<Mana>("mana");
    weft::World original = builder.build();
    const weft::IdSet all = weft::spawn_n(original, entities, [](std::size_t i) {
        return std::pair{place_of(i), Mana{1, 0.5F, 100}};
    });
    const std::string text = weft::json::scene_of(original, all);
    const Action read = [&] {
        weft::World world = builder.build();
        require_that(weft::json::Scene(world, text).spawn().size() == entities,
                     "the scene is not whole");
    };
    std::printf("A scene of %zu entities in %zu bytes, read and spawned\n", entities, text.size());
    compare("read", "nlohmann's parse", rounds, read, [&] {
        require_that(nlohmann::json::parse(text).is_object(), "the scene is no object");
    });
#ifdef WEFT_BENCH_FLECS
    time_beside_flecs(entities, rounds, read);
#endif
}

} // namespace

} // namespace bench

int main(int argc, char** argv) {
    int rounds = 7;
    std::size_t entities = 1'000'000;
    example::Program program("weft-bench-content", "Times passes by name and scenes. A ratio is "
                                                   "Weft's time over the yardstick's.");
    program.number("--rounds", rounds, "Timed rounds", 1, 10'000);
    program.number("--entities", entities, "In the pass; the scenes have a tenth and a hundredth",
                   100, 30'000'000);
    return program.run(argc, argv, [&] {
        bench::time_passes(entities, rounds);
        bench::time_scene(entities / 100, rounds);
        bench::time_scene(entities / 10, rounds);
    });
}
