#include "schedule/support.hpp"

#include <limits>

namespace test {

TEST_CASE_METHOD(Scene, "a frame sets the time, runs its steps in order, and commits") {
    std::vector<Time> seen;
    frame.job("watch", [&](Res<const Time> time) { seen.push_back(*time); });
    frame.job("a", writes("a"));
    frame.job("insert", [](weft::Stage stage) { stage.insert(Number{1}); });
    frame.job("b", writes("b"));

    CHECK(run(0.5) == "ab");
    CHECK(run(0.25) == "ab");
    CHECK(seen == std::vector<Time>{{0.5, 0.5, 0}, {0.25, 0.75, 1}});
    CHECK(world.size() == 2);
}

TEST_CASE_METHOD(Scene, "a commit shows later steps what earlier ones staged") {
    populate(world, 3);
    frame.system("breed", [&](const Number& n) { world.insert(Health{n.value}); });
    frame.system("too early", [](Health& h) { h.now += 10; });
    frame.commit();
    frame.system("in time", [](Health& h) { h.now += 100; });
    run();
    CHECK(world.query().collect([](const Health& h) { return h.now; }) ==
          std::vector{100, 101, 102});
}

TEST_CASE_METHOD(Scene, "captures flow to later steps, and combine") {
    populate(world, 3000, Health{});
    const auto [even, triple] =
        frame
            .system("sort",
                    [](const Number& n) {
                        return std::pair{n.value % 2 == 0, n.value % 3 == 0};
                    })
            .captures<2>();
    const Capture small =
        frame.system("small", [](const Number& n) { return n.value < 10; }).capture();
    frame.remove_entities(triple - even);
    frame.system("mark", [](Health& h) { ++h.now; }).in(even | triple).in(small);
    frame.commit();
    IdSet kept;
    frame.job("keep", even & triple & small, [&](const IdSet& ids) { kept = ids; });
    frame.job("freeze", small - even, [](const IdSet& ids, World& w) { w.attach(ids, Frozen{}); });
    run();

    CHECK(world.size() == 2500);
    CHECK(sorted(numbers(world, world.iterate([](const Health& h) { return h.now == 1; }))) ==
          std::vector{0, 2, 4, 6, 8});
    CHECK(sorted(numbers(world, kept)) == std::vector{0, 6});
    CHECK(sorted(numbers(world, world.query().with<Frozen>().ids())) == std::vector{1, 5, 7});
    validate(world);
}

TEST_CASE_METHOD(Scene, "the capture of a system that does not run is empty") {
    const weft::System all = frame.system("all", [](const Number&) { return true; });
    frame.remove_entities(all.capture());
    populate(world, 5);
    run();
    CHECK(world.size() == 0);

    populate(world, 5);
    if (GENERATE(true, false)) {
        all.disable();
    } else {
        all.remove();
    }
    run();
    CHECK(world.size() == 5);
}

TEST_CASE_METHOD(Scene, "a system can be filtered, sorted, and confined to a set") {
    populate(world, 8);
    const Capture big = frame
                            .system("list",
                                    [](const Number& n, Res<Diary> diary) {
                                        diary->text += std::to_string(n.value);
                                        return n.value > 4;
                                    })
                            .in(where(world, [](int n) { return n > 1; }))
                            .filter([](const Number& n) { return n.value % 2 == 1; })
                            .sorted_by([](const Number& n) { return -n.value; })
                            .capture();
    frame.remove_entities(big);
    CHECK(run() == "753");
    CHECK(run() == "3");
}

TEST_CASE_METHOD(Scene, "a system that would race is refused before anything has run") {
    populate(world, 1);
    frame.job("first", writes("1"));
    const bool on_any_thread = GENERATE(true, false);
    weft::System racy;
    const char* reason = "";
    SECTION("mutable") {
        racy = frame.system("racy", [n = 0](Number& out) mutable { out.value = ++n; });
        reason = "mutable";
    }
    SECTION("resource") {
        racy = frame.system("racy", [](const Number&, Res<Diary>) {});
        reason = "writes a resource";
    }
    SECTION("view that writes") {
        racy = frame.system("racy", [](weft::View<Number>) {});
        reason = "writes through a View";
    }
    SECTION("view of what it writes") {
        racy = frame.system("racy", [](Number&, weft::View<const Number>) {});
        reason = "reads through a View";
    }
    check_error([&] { run(); }, {"'racy'", reason, ".serial()"});
    CHECK(world.resource<Time>() == Time{});

    if (on_any_thread) {
        racy.serial();
    } else {
        racy.on_main_thread();
    }
    CHECK(run() == "1");
}

TEST_CASE_METHOD(Scene, "a job is never split between commits of another world") {
    World other = make_world();
    std::size_t halfway = 1;
    frame.job("stage", [&] {
        other.insert(Number{0});
        JoiningThread([&] { halfway = other.insert_all().size(); }).join();
        other.insert(Number{1});
    });
    run();
    CHECK(halfway == 0);
    CHECK(other.insert_all().size() == 2);
}

TEST_CASE_METHOD(Scene, "a batch that a job has published outlasts a later failure") {
    frame.job("load", [](World& w) {
        w.insert(Number{0});
        w.batch(1).insert(Number{1});
        throw std::out_of_range("planted");
    });
    CHECK_THROWS_AS(run(), std::out_of_range);
    CHECK(numbers(world, world.insert_all()) == std::vector{1});
}

TEST_CASE_METHOD(Scene, "a job that takes the World may make any call but run") {
    Schedule other(world);
    frame.job("stage", [](weft::Stage stage) { stage.insert(Number{0}); });
    frame.job("anything", [&](World& w) {
        const Entity provisional = w.insert(Number{1});
        CHECK(w.insert_all().size() == 2);
        w.get<Number>(w.resolve(provisional)).value = 7;
        w.iterate([&](const Number& n) { w.insert(Number{n.value + 10}); });
        w.insert(Number{20});
        w.remove(w.spawn(Health{}));
        check_error([&] { frame.run(1); }, {"run", "by a job"});
        check_error([&] { other.run(1); }, {"run", "by a job"});
        check_error([&] { w.iterate([&](const Number&) { w.trim(); }); }, {"inside the closure"});
    });
    World moved = std::move(world);
    frame.run(1);
    CHECK(numbers(moved) == std::vector{0, 7, 10, 17, 20});
}

TEST_CASE_METHOD(Scene, "a step that throws drops what was staged since the last commit") {
    populate(world, 100);
    bool fail = true;
    frame.job("kept", [](weft::Stage stage) { stage.insert(Health{1}); });
    frame.commit();
    frame.system("dropped", [](const Number&, weft::Stage stage) { stage.insert(Counted{}); });
    frame.job("dropped too", [](World& w) {
        w.insert(Counted{});
        w.iterate([&](const Health&) { w.insert(Counted{}); });
    });
    const weft::System thrower = frame.system("throws", [&](const Number& n, weft::Stage stage) {
        stage.insert(Counted{});
        return fail && n.value == 50 ? throw std::out_of_range("planted") : true;
    });
    frame.system("fused with it",
                 [](const Number&, weft::Stage stage) { stage.insert(Counted{}); });
    frame.remove_entities(thrower.capture());

    CHECK_THROWS_AS(run(), std::out_of_range);
    CHECK(Counted::living == 0);
    CHECK(world.insert_all().empty());
    CHECK(world.size() == 101);

    fail = false;
    run();
    CHECK(Counted::living == 303);
    CHECK(numbers(world).empty());
}

TEST_CASE_METHOD(Scene, "a commit of another world takes only what was staged for that one") {
    World other = make_world();
    frame.job("stage", [&] { world.insert(Number{}), other.insert(Number{}); });
    frame.job("commit", [&](const World&) { other.insert_all(); });
    frame.job("throws", [] { throw std::out_of_range("planted"); });
    CHECK_THROWS_AS(run(), std::out_of_range);
    CHECK(other.size() == 1);
    CHECK(world.insert_all().empty());
}

TEST_CASE("what a hook stages in a frame's commit outlasts a later failure") {
    World world = builder().on_add<Number>([](weft::Stage s) { s.insert(Health{}); }).build();
    Schedule frame(world);
    frame.job("insert", [](weft::Stage stage) { stage.insert(Number{}); });
    frame.commit();
    frame.job("throws", [] { throw std::out_of_range("planted"); });
    CHECK_THROWS_AS(frame.run(1), std::out_of_range);
    CHECK(world.insert_all().size() == 1);
}

TEST_CASE_METHOD(Scene, "switching and removing a step during a frame take effect after it") {
    weft::Step second;
    weft::Step third;
    weft::Step first = frame.job("first", [&] {
        second.disable();
        third.remove();
        first.remove();
        check_error([&] { second.every(2); }, {"'second'", "during a frame"});
        check_error([&] { frame.commit(); }, {"during a frame"});
    });
    second = frame.job("second", writes("2")).after(first);
    third = frame.job("third", writes("3"));

    CHECK(run() == "23");
    CHECK(run().empty());
    CHECK_FALSE(second.enabled());
    second.enable();
    CHECK(run() == "2");
    check_error([&] { third.enable(); }, {"removed"});
}

TEST_CASE_METHOD(Scene, "misuse of a schedule gets an error that names the cause") {
    const weft::System early = frame.system("early", [](Number&) {});
    const weft::System late = frame.system("late", [](Number&) { return true; });
    Scene other;
    const weft::System foreign = other.frame.system("foreign", [](Number&) { return true; });

    check_error([&] { frame.system("s", [](Stranger&) {}); }, {"Stranger", "not registered"});
    check_error([&] { frame.job("j", [](Res<Stranger>) {}); }, {"Stranger", "not registered"});
    check_error([&] { early.when([](Res<Stranger>) { return true; }); }, {"Stranger"});
    check_error([&] { early.with(other.world.get_key_for<Number>()); },
                {"'early'", "another world"});
    check_error([&] { early.in(populate(other.world, 1)); }, {"another world"});
    check_error([&] { early.after(late); }, {"'early'", "'late'", "does not come before"});
    check_error([&] { early.after(foreign); }, {"not of its schedule"});
    check_error([&] { late.in(late.capture()); }, {"'late'", "does not come before"});
    check_error([&] { frame.remove_entities(foreign.capture()); }, {"not of its schedule"});
    check_error([&] { static_cast<void>(early.capture()); }, {"'early'", "returns no bool"});
    check_error([&] { static_cast<void>(late.capture(1)); }, {"number 1", "returns 1 bool"});
    check_error([&] { early.every(0); }, {"'early'", "every 0"});
    check_error([&] { early.changed<Number>(); }, {"Number", "not tracked"});
    check_error([&] { run(-1); }, {"dt", "-1"});
    check_error([&] { run(std::numeric_limits<double>::quiet_NaN()); }, {"dt", "nan"});
    check_error([&] { world.access([&] { frame.run(1); }); }, {"run", "inside the closure"});
    check_error([&] { weft::Step().enable(); }, {"no Schedule"});
    CHECK(frame.timings().size() == 3);

    other.world = make_world();
    check_error([&] { other.run(); }, {"Schedule", "destroyed"});
    other.frame = std::move(frame);
    check_error([&] { foreign.serial(); }, {"destroyed"});
    check_error([&] { frame.run(1); }, {"moved from"}); // NOLINT(bugprone-use-after-move)
    CHECK(early.name() == "early");
}

} // namespace test
