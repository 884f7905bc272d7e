#include "schedule/support.hpp"

#include <weft/changes.hpp>

namespace test {

TEST_CASE_METHOD(Scene, "a group's steps run at its place, and are switched together") {
    const weft::Group outer = frame.group("outer");
    frame.job("d", writes("d"));
    outer.job("a", writes("a"));
    const weft::Group inner = outer.group("inner");
    outer.job("c", writes("c"));
    const weft::Step b = inner.job("b", writes("b"));

    CHECK(run() == "abcd");
    inner.disable();
    CHECK(run() == "acd");
    inner.enable();
    outer.disable();
    CHECK(run() == "d");
    check_error([&] { b.after(outer); }, {"does not come before"});
    outer.remove();
    check_error([&] { b.enable(); }, {"removed"});
    CHECK(run() == "d");
}

TEST_CASE_METHOD(Scene, "a condition is asked at its step's turn, and a group's only once") {
    const auto is_short = [](Res<const Diary> diary) { return diary->text.size() < 2; };
    frame.job("a", writes("a"));
    const weft::Group group = frame.group("group").when(is_short);
    group.job("b", writes("b"));
    group.commit();
    group.group("inner").job("c", writes("c"));
    frame.job("d", writes("d")).when(is_short);

    CHECK(run() == "abc");
    world.resource<Diary>().text = "-";
    CHECK(run() == "-a");
}

TEST_CASE("after a group means after all its steps, and a group's after holds for them all") {
    World world = builder().shake().build();
    Schedule frame(world);
    std::atomic<int> done = 0;
    std::atomic<int> early = 0;
    const weft::Group first = frame.group("first");
    const weft::Group second = frame.group("second").after(first);
    for (int i = 0; i < 4; ++i) {
        first.job("slow", [&] { toil(), ++done; });
        second.job("check", [&] { early += done % 4 != 0 || done == 0 ? 1 : 0; });
    }
    for (int i = 0; i < 20; ++i) {
        frame.run(1);
    }
    CHECK(early == 0);
}

TEST_CASE_METHOD(Scene, "a step runs every n-th tick of its own schedule") {
    frame.job("third", writes("x")).every(3);
    frame.job("each", writes("."));
    std::string all;
    for (int i = 0; i < 7; ++i) {
        all += run();
    }
    CHECK(all == "x...x...x.");

    Schedule odd(world);
    odd.job("fourth", writes("y")).every(4);
    Schedule even(world);
    for (int i = 0; i < 8; ++i) {
        odd.run(1);
        even.run(1);
    }
    CHECK(take_diary() == "yy");
}

TEST_CASE_METHOD(Scene, "a fixed-step group catches up, to a limit, and leaves a fraction") {
    std::vector<Time> inside;
    Time after;
    frame.fixed_step("physics", 0.25, 3).job("in", [&](Res<const Time> t) {
        inside.push_back(*t);
    });
    frame.job("out", [&](Res<const Time> t) { after = *t; });

    run(0.125);
    CHECK(inside.empty());
    CHECK(after == Time{0.125, 0.125, 0, 0.5});
    run(0.4375);
    CHECK(inside == std::vector<Time>{{0.25, 0.25, 0}, {0.25, 0.5, 1}});
    CHECK(after == Time{0.4375, 0.5625, 1, 0.25});
    run(100);
    CHECK(inside.size() == 5);
    CHECK(after.fraction == 0.25);
    run(1e300);
    run(0);
    CHECK(inside.size() == 8);
}

TEST_CASE_METHOD(Scene, "a fixed step loses nothing to rounding") {
    frame.fixed_step("physics", 0.01).job("step", writes("."));
    for (int i = 0; i < 1000; ++i) {
        REQUIRE(run(0.03) == "...");
    }
}

TEST_CASE("a fixed-step group gives one result at any frame rate") {
    const auto play = [](int frames) {
        Scene scene;
        populate(scene.world, 10);
        const weft::Group physics = scene.frame.fixed_step("physics", 1.0 / 64, 64);
        const Capture old =
            physics.system("age", [](Number& n) { return ++n.value > 12; }).capture();
        physics
            .system("breed", [](const Number& n, weft::Stage s) { s.insert(Number{n.value % 5}); })
            .in(old);
        physics.remove_entities(old);
        physics.system("now and then", [](Number& n) { ++n.value; }).every(7);
        for (int i = 0; i < frames; ++i) {
            scene.run(1.0 / frames);
        }
        return std::pair{handles(everyone(scene.world)), numbers(scene.world)};
    };
    CHECK(play(1) == play(16));
    CHECK(play(1) == play(256));
}

TEST_CASE_METHOD(Scene, "captures leave a fixed-step group gathered, and none leads into one") {
    populate(world, 6, Health{});
    const Capture odd =
        frame.system("odd", [](const Number& n) { return n.value % 2 == 1; }).capture();
    const weft::Group loop = frame.fixed_step("loop", 1);
    const weft::System count = loop.system("count", [](Health& h) { ++h.now; }).in(odd);
    check_error([&] { run(3); }, {"'count'", "'loop'", "'odd'"});
    count.remove();
    const Capture due =
        loop.system("due",
                    [](const Number& n, Res<const Time> t) { return n.value == int(t->tick); })
            .capture();
    frame.remove_entities(due);

    run(3);
    CHECK(sorted(numbers(world)) == std::vector{3, 4, 5});
    run(0.5);
    CHECK(world.size() == 3);
}

TEST_CASE_METHOD(Scene, "a fixed-step group refuses what it cannot do") {
    const weft::Group loop = frame.fixed_step("loop", 1);
    const auto add = [](const weft::StepList& list, const char* name, double step, int most) {
        return [=] { static_cast<void>(list.fixed_step(name, step, most)); };
    };
    check_error(add(frame, "zero", 0, 1), {"'zero'", "above 0"});
    check_error(add(frame, "never", 1, 0), {"'never'", "above 0"});
    check_error(add(loop.group("plain"), "nested", 1, 1), {"'nested'", "'loop'"});

    loop.job("throws", [] { throw std::out_of_range("planted"); });
    CHECK_THROWS_AS(run(2.5), std::out_of_range);
    CHECK(world.resource<Time>().dt == 2.5);
}

TEST_CASE_METHOD(Scene, "a system that seldom runs misses no change and no removal") {
    const std::vector<Entity> all = handles(populate(world, 5000, Health{}));
    weft::Removals<Health> removals(world);
    std::atomic<int> visited = 0;
    std::size_t removed = 0;
    frame.system("changed", [&](Health&) { ++visited; }).changed<Health>().every(10);
    frame.job("removed", [&] { removed += removals.take().size(); }).every(10);
    const auto run_ten = [&] {
        for (int i = 0; i < 10; ++i) {
            run();
        }
        return visited.exchange(0);
    };

    run();
    CHECK(visited.exchange(0) == 5000);
    CHECK(run_ten() == 0); // Its own writes do not count.
    world.get<Health>(all[2000]).now = 1;
    world.remove(all.back());
    CHECK(run_ten() == 1);
    CHECK(removed == 1);
}

} // namespace test
