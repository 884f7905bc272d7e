#include "faults/injection.hpp"
#include "schedule/support.hpp"

#include <weft/bulk.hpp>
#include <weft/field.hpp>
#include <weft/sim.hpp>

#include <new>

#include <weft/published.hpp>

namespace test {

TEST_CASE_METHOD(Scene, "a small frame allocates nothing") {
    populate(world, 100, Health{}, Speed{});
    const weft::Group physics = frame.fixed_step("a name too long to be stored in place", 1);
    physics.system("one", [](Number& n, Res<const Time> t) { n.value += int(t->dt); });
    const Capture odd =
        physics.system("odd", [](const Number& n) { return n.value % 2 == 1; }).capture();
    physics.system("some", [](Health& h) { ++h.now; }).in(odd);
    frame.remove_entities(
        frame.system("none", [](const Health& h) { return h.now < 0; }).capture());
    frame.system("serial", [](Speed& s) { ++s.value; }).serial();
    frame.job("main", [](weft::View<const Health>) {}).on_main_thread().when([] { return true; });
    frame.job("alone", [](World&) {});
    frame.publish("numbers", weft::Published<int>(), [](const Number& n) { return n.value; });
    weft::StateStack stack;
    stack.push(frame);
    stack.run(1);
    stack.run(1); // One result is the latest while the other is written.

    const long before = total_allocations();
    for (int i = 0; i < 100; ++i) {
        stack.run(1);
    }
    CHECK(total_allocations() == before);
    CHECK(world.iterate([](const Health& h) { return h.now >= 50; }).size() == 100);
}

TEST_CASE("a steady frame that stages, removes and combines sets allocates nothing") {
    // Serial and on one thread, since the most blocks in use at once would otherwise follow timing.
    int hooked = 0;
    World world = (GENERATE(false, true) ? builder(1).toggled<Health>() : builder(1))
                      .on_add<Health>([&](const Health&) { ++hooked; })
                      .on_remove<Number>([&](const Number&) { --hooked; })
                      .build();
    const int count = GENERATE(12, 6000);
    populate(world, count);
    const IdSet held = world.query().ids();

    Schedule frame(world);
    const weft::Group all = frame.group("all").serial();
    const auto every = [&](int n) {
        return all.system("every", [n](const Number& v) { return v.value % n == 0; }).capture();
    };
    const Capture even = every(2);
    const Capture third = every(3);
    all.system("heirs", [](const Number& n, weft::Stage s) { s.attach(s.insert(n), Health{}); })
        .in(even | third);
    all.system("leave", [](Entity e, weft::Stage s) { s.remove(e); }).in(third - even);
    all.system("reshape", [](Entity e, const Health* h, weft::Stage s) {
        if (h != nullptr) {
            s.detach<Health>(e);
        } else {
            s.attach(e, Health{});
        }
    });
    frame.remove_entities(even);
    const auto run = [&](int frames) {
        for (int i = 0; i < frames; ++i) {
            frame.run(1);
            world.insert(Number{1});
            const IdSet born = world.insert_all();
            world.remove((born | held) - held);
        }
    };
    run(10);

    const long before = total_allocations();
    const int hooked_before = hooked;
    run(20);
    CHECK(total_allocations() == before);
    CHECK(hooked != hooked_before);
    CHECK(world.size() == std::size_t(count));
    CHECK(held.size() == std::size_t(count / 3));
}

TEST_CASE_METHOD(Scene, "frames that drop all that they stage do not grow") {
    frame.job("give up", [](World& w) {
        try {
            const weft::Batch batch = w.batch(0);
            batch.insert(Number{});
            throw std::bad_alloc();
        } catch (const std::bad_alloc&) {
        }
    });
    frame.run(1);
    const std::size_t before = world.stats().bytes;
    for (int i = 0; i < 100; ++i) {
        frame.run(1);
    }
    CHECK(world.stats().bytes == before);
    CHECK(world.size() == 0);
}

TEST_CASE("a frame that fails at any allocation leaves a whole world, and the next one runs") {
    long failures = 0;
    for (long n = 0, reached = 1; reached != 0; ++n) {
        Scene scene;
        populate(scene.world, 10, Counted{});
        Schedule& frame = scene.frame;
        const Capture old =
            frame.system("old", [](const Number& v) { return v.value >= 0; }).capture();
        frame.system("idle", [](const Counted&, weft::Stage s) { s.remove({}); });
        frame.job("apart", [] {});
        frame
            .system("heir",
                    [](Entity e, weft::Stage s) { s.insert(Number{-1}, Counted{}), s.remove(e); })
            .in(old | old);

        reached = long{with_fault(
            n, [] { throw std::bad_alloc(); },
            [&] {
                try {
                    frame.run(1);
                } catch (const std::bad_alloc&) {
                    ++failures;
                }
            })};
        validate(scene.world);
        scene.world.insert_all(); // If the closing commit failed, all is still staged.
        frame.run(1);
        REQUIRE(numbers(scene.world) == std::vector(10, -1));
        REQUIRE(Counted::living == 10);
    }
    CHECK(failures > 20);
}

TEST_CASE("a pass that fails at any allocation delivers to all its channels or to none") {
    using Letters = weft::Mailbox<int>;
    using Events = weft::Events<int>;
    long failures = 0;
    for (long n = 0, reached = 1; reached != 0; ++n) {
        World world = builder().resource<Letters>().resource<Events>().build();
        const Entity first = *populate(world, 10).begin();
        bool threw = false;
        reached = long{with_fault(
            n, [] { throw std::bad_alloc(); },
            [&] {
                try {
                    world.iterate([](Entity e, weft::Sender<Letters> letters,
                                     weft::Sender<Events> events, weft::Stage stage) {
                        letters.send({e, 1});
                        events.send(2);
                        stage.insert(Health{});
                    });
                } catch (const std::bad_alloc&) {
                    threw = true;
                }
            })};
        failures += long{threw};
        const std::size_t sent = threw ? 0 : 10;
        CAPTURE(n);
        REQUIRE(world.resource<Letters>().size() == sent);
        REQUIRE(world.resource<Letters>()[first].size() == sent / 10);
        REQUIRE(world.resource<Events>().size() == sent);
        REQUIRE(world.insert_all().size() == sent);
    }
    CHECK(failures > 5);
}

TEST_CASE("after a frame has failed at any allocation, each reader still gets each message") {
    using News = weft::Events<int>;
    long failures = 0;
    for (long n = 0, reached = 1; reached != 0; ++n) {
        World world = builder().resource<News>().build();
        populate(world, 3);
        Schedule frame(world);
        std::array<int, 2> totals{};
        const auto count_into = [](int& total) {
            return [&total](Res<const News> news) { total += int(news->size()); };
        };
        frame.job("before", count_into(totals[0]));
        const weft::Step draw =
            frame.system("draw", [](Number& v, weft::Rng rng) { v.value = int(rng.below(9)); })
                .shuffled();
        frame.fixed_step("steps", 1).job("seldom", count_into(totals[1])).every(2);
        for (int i = 0; i < 5; ++i) {
            world.resource<News>().send(i);
        }
        reached = long{with_fault(
            n, [] { throw std::bad_alloc(); },
            [&] {
                try {
                    frame.run(1);
                    draw.remove();
                    frame.run(1);
                } catch (const std::bad_alloc&) {
                    ++failures;
                }
            })};
        frame.run(2);
        CAPTURE(n);
        REQUIRE(totals == std::array{5, 5});
    }
    CHECK(failures > 20);
}

TEST_CASE("a step of a model that fails at any allocation is done whole or not at all") {
    using Soil = weft::Field<2, int>;
    using Line = weft::Grid<2>;
    using List = std::vector<int>;
    long failures = 0;
    for (long n = 0, reached = 1; reached != 0; ++n) {
        World world = builder()
                          .resource(Soil({40, 1}))
                          .resource(Line(weft::Box<2>::bounded({0, 0}, {40, 1}), 1))
                          .resource<List>()
                          .build();
        populate(world, 40);
        Schedule frame(world);
        frame.system("drop", [](const Number& v, weft::Sender<Soil> add) {
            add.send({{v.value, 0}, 1});
        });
        frame.update<Soil>("grow", [](const Soil::Stencil& s) { return 2 * s(0, 0); });
        frame.fold<List>(
            "list", [](List& list, const Number& v) { list.push_back(v.value); },
            [](List& into, const List& from) {
                into.insert(into.end(), from.begin(), from.end());
            });
        frame.index<Line>("index", [](const Number& v) { return Line::Point{float(v.value), 0}; });
        frame.system("seek", [](const Number& v, Res<const Line> line) {
            return line->k_nearest({float(v.value), 0}, 2).empty();
        });
        reached = long{with_fault(
            n, [] { throw std::bad_alloc(); },
            [&] {
                try {
                    frame.run(1);
                } catch (const std::bad_alloc&) {
                    ++failures;
                }
            })};
        CAPTURE(n);
        const Soil& soil = world.resource<Soil>();
        REQUIRE(soil == Soil({40, 1}, weft::Edges::bounded, soil[{0, 0}]));
        REQUIRE((world.resource<List>().empty() || world.resource<List>() == sequence(40)));
        const Line& line = world.resource<Line>();
        REQUIRE((line.size() == 0 || line.nearest({50, 0})->distance_squared == 121));
        frame.run(1);
        REQUIRE(world.resource<List>() == sequence(40));
    }
    CHECK(failures > 20);
}

TEST_CASE("a system that cannot be added is detached if it was attached") {
    struct Sounds {
        void on_attach() const { ++*open; }
        void on_detach() const { --*open; }
        void update(const Number& /*n*/) const {}

        int* open;
    };
    for (long n = 0, reached = 1; reached != 0; ++n) {
        int open = 0;
        Scene scene;
        bool threw = false;
        reached = long{with_fault(
            n, [] { throw std::bad_alloc(); },
            [&] {
                try {
                    scene.frame.system("sounds", Sounds{&open});
                } catch (const std::bad_alloc&) {
                    threw = true;
                }
            })};
        CAPTURE(n);
        REQUIRE(open == (threw ? 0 : 1));
    }
}

TEST_CASE("a call that runs out of memory gives back the room that it made") {
    long failures = 0;
    for (long n = 0, reached = 1; reached != 0; ++n) {
        World world = make_world();
        const Entity original = world.spawn(Number{}, Health{}, Speed{});
        const std::size_t before = world.stats().bytes;
        reached = long{with_fault(
            n, [] { throw std::bad_alloc(); },
            [&] {
                try {
                    weft::clone(world, original, 100'000);
                } catch (const std::bad_alloc&) {
                    ++failures;
                }
            })};
        CAPTURE(n);
        REQUIRE((world.size() > 1 || world.stats().bytes <= before));
    }
    CHECK(failures > 2);
}

} // namespace test
