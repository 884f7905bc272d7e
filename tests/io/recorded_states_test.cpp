// Where a recorded StateStack, named clocks and local state meet a restore.

#include "io/support.hpp"

#include <weft/local.hpp>

namespace test {

namespace {

struct Turns {
    int early = 0, late = 0, over = 0;
};
struct Model {};

weft::Builder game_builder() {
    return weft::Builder()
        .with<Number>("number", weft::plain)
        .with<Model>("model", weft::local)
        .resource<Turns>("turns", weft::plain)
        .track<Number>();
}

struct Game {
    explicit Game(const weft::Builder& builder = game_builder()) : world(builder.build()) {
        over.job("over", [](weft::Res<Turns> turns) { ++turns->over; });
    }

    [[nodiscard]] Turns turns() { return world.resource<Turns>(); }

    World world;
    weft::Schedule playing{world, "sim"};
    weft::Schedule over{world, "sim"};
    weft::Schedule drawing{world};
    weft::StateStack states{world};
    weft::Snapshot saved;
};

} // namespace

TEST_CASE("what hooks stage for a named state's callback does not wait for another clock") {
    Game game(game_builder().on_add<Number>([](const Number& n, weft::Stage stage) {
        if (n.value < 3) {
            stage.insert(Number{n.value + 1});
        }
    }));
    game.playing.on_enter([](World& world) { world.insert(Number{0}); });
    game.states.push(game.playing);
    CHECK(numbers(game.world) == sequence(4));
}

TEST_CASE_METHOD(Game, "a restored frame ends before the change that it has asked for") {
    playing.job("die", [&](World&) { states.replace(over); });
    playing.job("record", [&](World&) { weft::snapshot(world, saved); });
    playing.job("late", [](weft::Res<Turns> turns) { ++turns->late; });
    states.push(playing);
    states.run(1);
    states.run(1);
    const std::uint64_t expected = weft::hash(world);

    weft::restore(world, saved);
    states.run(1);
    CHECK((turns().late == 1 && turns().over == 1));
    CHECK(weft::hash(world) == expected);
}

TEST_CASE_METHOD(Game, "a change waits for a restored frame exactly while that is unfinished") {
    playing.job("die", [&](World&) { states.replace(drawing); });
    playing.job("record", [&](World&) { weft::snapshot(world, saved); });
    playing.job("late", [](weft::Res<Turns> turns) { ++turns->late; });
    bool retries = true;
    drawing.job("retry", [&](World&) {
        if (std::exchange(retries, false)) {
            weft::restore(world, saved);
        }
    });
    states.push(playing);
    states.run(1);
    states.run(1);
    CHECK((states.is_top(playing) && turns().late == 0));
    states.run(1);
    CHECK((states.is_top(drawing) && turns().late == 1));

    weft::restore(world, saved);
    weft::restore(world, weft::snapshot(game_builder().build()));
    states.push(over);
    CHECK((states.is_top(over) && turns().late == 0));
}

TEST_CASE_METHOD(Game, "a stack runs the state that a restore has put on top while it waited") {
    playing.job("early", [](weft::Res<Turns> turns) { ++turns->early; });
    states.push(playing);
    weft::snapshot(world, saved);
    states.replace(over);
    std::thread runner;
    world.edit([&](World&) {
        runner = std::thread([&] { states.run(1); });
        await_waiting_claims(world, 1);
        weft::restore(world, saved);
    });
    runner.join();
    CHECK((turns().early == 1 && turns().over == 0));
}

TEST_CASE_METHOD(Game, "a snapshot from on_exit goes on with that change") {
    playing.on_exit([&](World&) {
        ++world.resource<Turns>().late;
        weft::snapshot(world, saved);
    });
    states.push(playing);
    states.replace(over);
    weft::restore(world, saved);
    states.run(1);
    CHECK(states.is_top(over));
    CHECK((turns().late == 1 && turns().over == 1));
}

TEST_CASE_METHOD(Game, "a job cannot take a snapshot that would lose another clock's frame") {
    playing.job("record", [&](World&) { weft::snapshot(world, saved); });
    playing.job("late", [](weft::Res<Turns> turns) { ++turns->late; });
    drawing.job("autosave", [&](World&) { static_cast<void>(weft::snapshot(world)); });
    playing.run(1);
    weft::restore(world, saved);
    check_error([&] { drawing.run(1); }, {"another clock"});
    playing.run(1);
    drawing.run(1);
    CHECK(turns().late == 2);
}

TEST_CASE("a ring follows a rewind in which a local component's hook throws") {
    World world =
        game_builder().on_remove<Model>([](Entity) { throw std::domain_error("planted"); }).build();
    weft::RollbackRing ring(9);
    for (int tick = 0; tick < 5; ++tick) {
        world.resource<Turns>().early = tick;
        ring.record(world);
    }
    world.spawn(Number{}, Model{});
    CHECK_THROWS_AS(ring.rewind(world, 3), std::domain_error);
    CHECK(ring.size() == 2);
    ring.rewind(world, 1);
    CHECK(world.resource<Turns>().early == 0);
}

TEST_CASE_METHOD(Game, "a local system learns of the members that a restore takes and brings") {
    struct Loader {
        void on_add(Entity /*entity*/) const { *log += '+'; }
        void on_remove(Entity /*entity*/) const { *log += '-'; }
        void update(const Number& /*number*/) const {}

        std::string* log;
    };
    std::string log;
    const weft::System loader =
        drawing.system("load", Loader{&log}).serial().changed<Number>(weft::local);
    const auto draw = [&] {
        drawing.run(1);
        return std::exchange(log, {});
    };
    const Entity old = world.spawn(Number{});
    weft::snapshot(world, saved);
    const Entity mispredicted = world.spawn(Number{});
    CHECK(draw() == "++");

    weft::restore(world, saved);
    REQUIRE(world.spawn(Number{}) == mispredicted);
    CHECK(draw() == "-+");

    weft::snapshot(world, saved);
    world.remove(old);
    weft::restore(world, saved);
    CHECK(draw() == "-+");
    loader.remove();
    CHECK(log == "--");
}

} // namespace test
