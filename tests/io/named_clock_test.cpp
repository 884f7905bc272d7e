#include "io/support.hpp"

#include <weft/since_last_run.hpp>

namespace test {

namespace {

using weft::Res;
using weft::Time;

struct Trail {
    double sum = 0;
};

/// A simulation with a clock of its own, and a drawing schedule without.
struct Engine {
    Engine() {
        sim.job("note", [this](Res<const Time> time) { seen.push_back(time->tick); });
        sim.job("slow", [](weft::SinceLastRun since,
                           Res<Trail> trail) { trail->sum = 2 * trail->sum + since.seconds; })
            .every(3);
        sim.fixed_step("steps", 0.25).job("spawn", [](weft::Stage stage, Res<const Time> time) {
            stage.insert(Number{int(time->tick)});
        });
        sim.job("point", [this](World&) { at_point(); });
        drawing.fixed_step("steps", 0.5).disable();
    }

    World world =
        weft::Builder()
            .with<Number>("number", weft::plain)
            .with<Frozen>()
            .resource<Trail>("trail", weft::plain)
            .on_add<Number>([](Entity e, weft::Stage stage) { stage.attach(e, Frozen{}); })
            .build();
    weft::Schedule sim{world, "sim"};
    weft::Schedule drawing{world};
    std::vector<std::uint64_t> seen;
    std::function<void()> at_point = [] {};
};

} // namespace

TEST_CASE("a named schedule has its own clock, whatever else runs") {
    Engine a;
    Engine b;
    for (int i = 0; i < 7; ++i) {
        a.sim.run(0.375);
        b.drawing.run(0.1);
        b.sim.run(0.375);
        b.drawing.run(0.2);
    }
    CHECK((a.seen == b.seen && a.seen.back() == 6));
    CHECK((a.world.resource<Time>() == Time{} && b.world.resource<Time>().tick == 13));
    CHECK(a.world.resource<Trail>().sum == (2 * 0.375 + 1.125) * 2 + 1.125);
    CHECK(weft::hash(a.world) != weft::hash(b.world));
    CHECK(weft::hash(a.world, weft::without_frame_clock) ==
          weft::hash(b.world, weft::without_frame_clock));
    CHECK_FALSE(weft::diff(a.world, b.world, weft::without_frame_clock));

    a.sim = weft::Schedule(a.world, "sim");
    weft::Schedule twin(a.world, "sim");
    for (weft::Schedule* schedule : {&a.sim, &twin}) {
        schedule->job("note", [&](Res<const Time> time) { a.seen.push_back(time->tick); });
        schedule->run(0);
    }
    CHECK((a.seen.at(7) == 7 && a.seen.at(8) == 0));
    CHECK(weft::diff(a.world, b.world, weft::without_frame_clock).value().message.find("clocks") !=
          std::string::npos);
    check_error([&] { weft::Schedule(a.world, ""); }, {"empty"});
}

TEST_CASE("a named schedule commits what its hooks stage before its frame ends") {
    Engine engine;
    weft::Schedule late(engine.world, "late");
    late.job("spawn", [](weft::Stage stage) { stage.insert(Number{}); });
    late.run(0);
    CHECK(engine.world.query().with<Frozen>().count() == 1);
}

TEST_CASE("without the frame clock, a hash in a fixed step does not depend on the frame rate") {
    const auto hashes_at = [](double dt) {
        World world = weft::Builder().build();
        weft::Schedule frame(world);
        std::vector<std::uint64_t> hashes;
        frame.fixed_step("steps", 0.25).job("hash", [&](World& w) {
            hashes.push_back(weft::hash(w, weft::without_frame_clock));
        });
        while (hashes.size() < 6) {
            frame.run(dt);
        }
        return hashes;
    };
    const std::vector<std::uint64_t> hashes = hashes_at(0.75);
    CHECK(hashes == hashes_at(0.1875));
    CHECK(hashes[0] != hashes[1]);
}

TEST_CASE_METHOD(Folder, "snapshots and files keep every clock, from within a named frame too") {
    Engine original;
    weft::Snapshot saved;
    const auto keep = [&] {
        weft::snapshot(original.world, saved);
        weft::save(original.world, file);
    };
    original.drawing.run(5);
    original.sim.run(0.375);
    const bool is_in_frame = GENERATE(false, true);
    if (is_in_frame) {
        original.at_point = keep;
    }
    original.sim.run(0.375);
    original.at_point = [] {};
    if (!is_in_frame) {
        keep();
    }
    const auto go_on = [](Engine& engine) {
        engine.drawing.run(1);
        for (int i = 0; i < 4; ++i) {
            engine.sim.run(0.375);
        }
        return weft::hash(engine.world);
    };
    const std::uint64_t expected = go_on(original);

    Engine loaded;
    weft::load(loaded.world, file);
    CHECK(loaded.world.resource<Time>().elapsed == 5);
    CHECK(go_on(loaded) == expected);
    weft::restore(original.world, saved);
    CHECK(go_on(original) == expected);
}

TEST_CASE("another clock's schedule may not commit what an unfinished frame has staged") {
    Engine engine;
    weft::Schedule saving(engine.world, "saving");
    weft::Snapshot saved;
    saving.job("stage", [](weft::Stage stage) { stage.insert(Number{}); });
    saving.job("save", [&](World& world) { weft::snapshot(world, saved); });
    saving.run(0);
    weft::restore(engine.world, saved);
    check_error([&] { engine.drawing.run(0); }, {"'saving'", "run that first"});
    saving.run(0);
    CHECK(engine.world.size() == 2);
}

TEST_CASE("SinceLastRun is for steps, and each has its own, whatever their names") {
    World world = make_world();
    world.spawn(Number{});
    check_error([&] { world.iterate([](weft::SinceLastRun) {}); }, {"only a step"});
    weft::Schedule frame(world);
    std::vector<double> seen;
    const auto note = [&](weft::SinceLastRun since) { seen.push_back(since.seconds); };
    frame.job("same", note);
    frame.job("same", note).every(2);
    for (int i = 0; i < 3; ++i) {
        frame.run(1);
    }
    CHECK(seen == std::vector<double>{1, 1, 1, 1, 2});
}

TEST_CASE("a restore undoes a mispredicted game over, and calls no callback") {
    World world = sample::builder(1).build();
    weft::StateStack states(world);
    weft::Schedule playing(world, "sim");
    std::string log;
    bool loses = false;
    weft::Snapshot in_job;
    playing.job("judge", [&] {
        log += 'p';
        if (loses) {
            weft::Schedule over(world);
            over.job("mourn", [&] { log += 'o'; });
            states.replace(over.on_enter([&] { log += '+'; }).on_exit([&] { log += '-'; }));
        }
    });
    playing.job("record", [&](World& w) { weft::snapshot(w, in_job); });
    const weft::Snapshot older = weft::snapshot(World(sample::builder(1).build()));
    states.push(playing);
    const weft::Snapshot before = weft::snapshot(world);

    loses = true;
    states.run(1);
    states.run(1);
    const weft::Snapshot asked = in_job;
    weft::restore(world, before);
    CHECK((states.is_top(playing) && states.size() == 1));
    loses = false;
    states.run(1);
    CHECK(log == "p+op");

    weft::restore(world, older);
    CHECK(states.is_top(playing));
    weft::restore(world, asked);
    states.run(1);
    CHECK(log == "p+op+o");
}

} // namespace test
