#include "support/catch.hpp"
#include "support/folder.hpp"

#include <weft/io.hpp>
#include <weft/schedule.hpp>
#include <weft/sim.hpp>

namespace timers_test {

using weft::Entity;
using weft::Res;
using weft::Sender;
using weft::Time;

struct Note {
    std::uint64_t number;
    Entity about;
};
using Alarms = weft::Timers<Note>;
using Log = std::vector<std::array<std::uint64_t, 3>>; ///< The tick, the entity and the number.

weft::World make_world() {
    return weft::Builder().with<int>().resource<Alarms>("alarms").shake().build();
}

TEST_CASE("timers arrive as a plain list says, in frames and in fixed steps, and after a load") {
    const bool is_fixed = GENERATE(false, true);
    weft::World world = make_world();
    weft::spawn_n(world, 50, [](std::size_t) { return 0; });
    const auto delay_of = [](std::uint64_t tick, Entity e) {
        return (tick * 7 + e.bits() * 3) % 11;
    };

    Log arrived;
    weft::Schedule frame(world);
    const weft::Group steps = is_fixed ? frame.fixed_step("steps", 1) : frame.group("steps");
    steps.system("send", [=](Entity e, Res<const Time> time, Sender<Alarms> alarms) {
        alarms.send(e, delay_of(time->tick, e), Note{time->tick, e});
    });
    steps
        .system("read",
                [&](Entity e, Res<const Alarms> due, Res<const Time> time) {
                    for (const Note& note : (*due)[e]) {
                        arrived.push_back({time->tick, note.about.bits(), note.number});
                    }
                })
        .serial()
        .with_mail<Alarms>();

    const test::TemporaryFolder folder;
    for (int i = 0; i < (is_fixed ? 12 : 30); ++i) {
        frame.run(2.5);
        weft::save(world, folder.path / "world");
        world.resource<Alarms>() = {};
        weft::load(world, folder.path / "world");
    }
    Log expected;
    for (std::uint64_t tick = 0; tick < 30; ++tick) {
        for (const Entity e : world.query()) {
            for (std::uint64_t sent = 0; sent <= tick; ++sent) {
                if (sent + delay_of(sent, e) == tick) {
                    expected.push_back({tick, e.bits(), sent});
                }
            }
        }
    }
    CHECK(arrived == expected);
}

TEST_CASE("a timer finds an entity that was staged, and a reader that skips frames misses none") {
    weft::World world = make_world();
    weft::Schedule frame(world);
    frame.job("breed", [](weft::Stage stage, Sender<Alarms> alarms) {
        const Entity child = stage.insert(0);
        alarms.send(child, 5, Note{1, child});
    });
    std::size_t visits = 0;
    frame
        .system("wake",
                [&](Entity e, int& wakings, Res<const Alarms> due) {
                    ++visits;
                    wakings += (*due)[e].size() == 1 && (*due)[e][0].about == e ? 1 : 100;
                })
        .serial()
        .with_mail<Alarms>()
        .every(4);
    for (int i = 0; i < 21; ++i) {
        frame.run(1);
    }
    CHECK(visits == 16);
    CHECK(world.iterate([](const int& wakings) { return wakings == 1; }).size() == 16);
    CHECK(world.resource<const Alarms>().waiting() == 5);
    CHECK_THROWS_AS(world.resource<Alarms>().send(Entity{}, -1, {}), weft::Error);
    CHECK_THROWS_AS(frame.system("deaf", [](int& /*own*/) {}).with_mail<Alarms>(), weft::Error);
}

TEST_CASE("timers tick with the schedule that names them, or else with any") {
    weft::World world = make_world();
    world.resource<Alarms>().send(Entity{}, 2, {});
    weft::Schedule other(world, "other");
    other.run(1);
    weft::Schedule frame(world);
    frame.job("look", [](Res<const Alarms> /*due*/) {});
    other.run(1);
    CHECK(world.resource<const Alarms>().waiting() == 1);
    frame.run(1);
    CHECK(world.resource<const Alarms>().size() == 1);
}

} // namespace timers_test
