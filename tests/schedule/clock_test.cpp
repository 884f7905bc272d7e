#include "schedule/support.hpp"

namespace test {

TEST_CASE_METHOD(Scene, "a fixed-step group keeps the time of the frames that `every` skips") {
    frame.fixed_step("steps", 0.25, 4).every(3).job("step", writes("s"));
    CHECK(run(0.5) == "ss");
    CHECK(run(1).empty());
    CHECK(run(1).empty());
    CHECK(run(0.25) == "sssssssss"); // The cap holds for the time of each frame.
}

TEST_CASE_METHOD(Scene, "a fixed-step group whose condition is false is paused") {
    bool is_on = false;
    const weft::Group steps = frame.fixed_step("steps", 0.25).when([&] { return is_on; });
    steps.job("step", writes("s"));
    CHECK(run(1).empty());
    is_on = true;
    CHECK(run(0.5) == "ss");
    CHECK(steps.dropped_time() == 0);
}

TEST_CASE_METHOD(Scene, "a fixed-step group reports the time that it drops") {
    const weft::Group steps = frame.fixed_step("steps", 1.0 / 64, 8);
    steps.job("step", writes("s"));
    CHECK(run(1.0 / 8) == "ssssssss");
    CHECK(steps.dropped_time() == 0);
    CHECK(run(1) == "ssssssss");
    CHECK(run(0.25) == "ssssssss");
    CHECK(steps.dropped_time() == 1);
    CHECK(frame.group("plain").dropped_time() == 0);
}

TEST_CASE_METHOD(Scene, "time left over from a longer step of the same name gives no burst") {
    Schedule battle(world);
    frame.fixed_step("sim", 1).job("day", writes("d"));
    battle.fixed_step("sim", 1.0 / 64).job("tick", writes("t"));
    CHECK(run(1.5) == "d");
    battle.run(1.0 / 64);
    CHECK(take_diary() == "t");
}

TEST_CASE_METHOD(Scene, "no fixed step starts once a change of state has been asked for") {
    const double dt = GENERATE(0.125, 0.25, 1.0);
    Schedule menu(world);
    weft::StateStack states;
    int life = 3;
    frame.fixed_step("sim", 0.125).job("hurt", [&] {
        if (--life <= 0) {
            states.pop();
        }
    });
    states.push(menu);
    states.push(frame);
    while (states.is_top(frame)) {
        states.run(dt);
    }
    CHECK(life == 0);
    CHECK(states.is_top(menu));
}

TEST_CASE_METHOD(Scene, "what a state's callbacks stage is there for the next frame") {
    const Entity button = world.spawn(Number{1});
    Schedule menu(world);
    menu.on_exit([=](weft::Stage stage) { stage.remove(button); });
    frame.on_enter([](weft::Stage stage) { stage.insert(Number{2}); });
    std::vector<int> seen;
    frame.system("look", [&](const Number& n) { seen.push_back(n.value); }).serial();
    weft::StateStack states;
    states.push(menu);
    states.replace(frame);
    states.run(1);
    CHECK(seen == std::vector{2});
}

TEST_CASE("a fixed step also commits what its hooks stage, at any frame rate") {
    const double dt = GENERATE(0.25, 1.0);
    World world =
        builder().on_add<Number>([](weft::Stage stage) { stage.insert(Health{}); }).build();
    Schedule frame(world);
    std::vector<std::size_t> seen;
    frame.fixed_step("sim", 0.25).job("count", [&](World& w) {
        seen.push_back(w.query().with<Health>().count());
        w.insert(Number{});
    });
    for (int frames = int(1 / dt); frames > 0; --frames) {
        frame.run(dt);
    }
    CHECK(seen == std::vector<std::size_t>{0, 1, 2, 3});
}

TEST_CASE("hooks that never let a fixed step end get an error") {
    World world = builder()
                      .on_add<Number>([](Entity e, weft::Stage stage) {
                          stage.remove(e);
                          stage.insert(Number{});
                      })
                      .build();
    Schedule frame(world);
    frame.fixed_step("sim", 1).job("start", [](weft::Stage stage) { stage.insert(Number{}); });
    check_error([&] { frame.run(1); }, {"sim", "hooks keep staging"});
    validate(world);
}

} // namespace test
