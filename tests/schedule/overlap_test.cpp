#include "schedule/support.hpp"
#include "stress/random_schedule.hpp"
#include "world/core.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_group.h>

#include <cfenv>

namespace test {

TEST_CASE("a step for the main thread stays there when the world's arena is full") {
    World world = builder(2).shake().build();
    const weft::detail::Workers& workers = weft::detail::Core::of(world).workers;
    std::array<Gate, 2> gates;
    std::vector<JoiningThread> occupants;
    for (Gate& gate : gates) {
        occupants.emplace_back([&] { workers.enter([&] { gate.pass(); }); });
        gate.await_arrival();
    }
    // One slot comes free as the frame begins, so either it or its occupant serves the caller.
    std::thread::id main_thread;
    std::thread::id ran_on;
    Schedule frame(world);
    frame.job("begin", [&](World&) { gates[1].open(); });
    frame.job("main", [&] { ran_on = std::this_thread::get_id(); }).on_main_thread();
    frame.job("other", [] {});
    JoiningThread([&] {
        main_thread = std::this_thread::get_id();
        frame.run(1);
    }).join();
    gates[0].open();
    CHECK(ran_on == main_thread);
}

TEST_CASE("random schedules equal the same passes called one by one") {
    using stress::Manner;
    for (std::uint64_t seed = 0; seed < 60; ++seed) {
        CAPTURE(seed);
        weft::Builder parallel = weft::Builder().threads(thread_count());
        CHECK(play_random_steps(seed % 3 == 0 ? parallel.shake(seed) : parallel, seed,
                                Manner::scheduled) ==
              play_random_steps(weft::Builder().threads(1), seed, Manner::one_by_one));
    }
}

// If the two did not overlap, these would hang.
TEST_CASE("steps that do not conflict overlap") {
    World world = builder(std::max(2, thread_count())).build();
    world.spawn(Number{}, Frozen{});
    world.spawn(Number{});
    Schedule frame(world);
    Barrier both(2);
    const auto meet = [&](Number& n) {
        both.arrive_and_wait();
        ++n.value;
    };

    SECTION("on one component, with disjoint keys") {
        frame.system("frozen", meet).with<Frozen>().independent();
        frame.system("thawed", meet).without<Frozen>();
    }
    SECTION("one of them on the main thread, after a third") {
        const weft::Step third = frame.job("third", [] {}).on_main_thread();
        frame.system("frozen", meet).with<Frozen>().after(third).independent();
        frame.system("thawed", meet).without<Frozen>().on_main_thread();
    }
    frame.run(1);
    CHECK(numbers(world) == std::vector{1, 1});
}

TEST_CASE("steps keep to their threads and to the order they were given") {
    World world = builder().shake().build();
    populate(world, 50, Health{}, Speed{});
    Schedule frame(world);
    std::vector<std::thread::id> main_steps;
    std::vector<std::thread::id> serial_rows;
    int unseen = 0;
    int copied = 0;

    frame.system("busy", [](Speed&) { toil(); });
    const weft::Step write = frame.job("write", [&] { toil(), ++unseen; }).independent();
    frame.job("main 1", [&] { main_steps.push_back(std::this_thread::get_id()); }).on_main_thread();
    frame.system("serial", [&](Health&) { serial_rows.push_back(std::this_thread::get_id()); })
        .serial()
        .independent();
    frame.job("read", [&] { copied += unseen; }).after(write);
    frame.system("main 2", [&](const Speed&) { main_steps.push_back(std::this_thread::get_id()); })
        .on_main_thread();

    for (int i = 0; i < 10; ++i) {
        serial_rows.clear();
        frame.run(1);
        CHECK(serial_rows == std::vector(50, serial_rows.at(0)));
    }
    CHECK(main_steps == std::vector(510, std::this_thread::get_id()));
    CHECK(copied == 55);
}

TEST_CASE("steps that overlap have the caller's rounding mode") {
    World world = builder(std::max(2, thread_count())).build();
    Schedule frame(world);
    Barrier both_running(2); // So one of the two is on a worker.
    std::array<bool, 2> rounds_down{};
    std::array<std::thread::id, 2> threads;
    for (std::size_t i = 0; i < 2; ++i) {
        frame
            .job("job",
                 [&, i] {
                     both_running.arrive_and_wait();
                     const volatile float tiny = 1e-30F;
                     rounds_down[i] = 1 - tiny < 1;
                     threads[i] = std::this_thread::get_id();
                 })
            .independent();
    }
    std::fesetround(FE_DOWNWARD);
    frame.run(1);
    std::fesetround(FE_TONEAREST);
    CHECK(threads[0] != threads[1]);
    CHECK(rounds_down == std::array{true, true});
}

TEST_CASE("more parallel systems than workers finish 1,000 frames") {
    World world = builder(GENERATE(1, 2, 4)).build();
    populate(world, 8);
    Schedule frame(world);
    std::atomic<int> visits = 0;
    const weft::Step start = frame.job("start", [] {});
    for (int i = 0; i < 6; ++i) {
        frame.system("reader", [&](const Number&) { toil(), ++visits; }).after(start).independent();
    }
    for (int i = 0; i < 1000; ++i) {
        frame.run(1);
    }
    CHECK(visits == 48'000);
}

TEST_CASE("fused systems take turns block by block, unless one needs the other's whole result") {
    World world = builder(1).build();
    populate(world, 3000, Health{});
    Schedule frame(world);
    int first_done = 0;
    int done_when_second_began = 0;
    const auto note = [&] {
        done_when_second_began = done_when_second_began > 0 ? done_when_second_began : first_done;
    };
    const weft::System first = frame.system("first", [&](Number&) { ++first_done; });
    int expected = 3000;

    SECTION("fused") {
        frame.system("second", [&](const Number&) { note(); }).independent();
        expected = 1024;
    }
    SECTION("both hold references") {
        frame.system("second", [&](const Number&) { note(); });
    }
    SECTION("after") {
        frame.system("second", [&](const Number&) { note(); }).after(first).independent();
    }
    SECTION("serial") {
        frame.system("second", [&](const Number&) { note(); }).serial().independent();
    }
    SECTION("a view") {
        frame.system("second", [&](Health&, weft::View<const Number>) { note(); }).independent();
    }
    frame.run(1);
    CHECK(done_when_second_began == expected);
}

TEST_CASE("a frame keeps passes out, and lets other threads stage and glance") {
    Scene scene;
    World& world = scene.world;
    world.spawn(Number{0});
    Gate gate;
    scene.frame.system("one", [](Number& n) { ++n.value; });
    scene.frame.job("pause", [&](World&) { gate.pass(); });
    scene.frame.system("two", [](Number& n) { ++n.value; });

    JoiningThread runner([&] { scene.frame.run(1); });
    gate.await_arrival();
    world.insert(Health{});
    CHECK(world.size() == 1);
    std::vector<int> seen;
    JoiningThread reader(
        [&] { seen = world.query().collect([](const Number& n) { return n.value; }); });
    await_waiting_claims(world, 1);
    gate.open();
    reader.join();
    CHECK(seen == std::vector{2});
    CHECK(world.size() == 2);
}

TEST_CASE("many tasks run one schedule, also from a cancelled group") {
    World world = weft::Builder().with<Number>().with<Health>().shake().build();
    populate(world, 20, Health{});
    Schedule frame(world);
    frame.system("number", [](Number& n) { ++n.value; }).serial();
    frame.system("health", [](Health& h) { ++h.now; });

    tbb::task_arena(thread_count()).execute([&] {
        tbb::parallel_for(0, 30, [&](int) {
            tbb::task_group group;
            group.run_and_wait([&] { group.cancel(), frame.run(1); });
        });
    });
    CHECK(world.iterate([](const Health& h) { return h.now == 30; }).size() == 20);
    CHECK(numbers(world).front() == 30);
}

TEST_CASE("jobs can call other worlds, and two that would wait for each other do not") {
    std::array<Scene, 2> scenes;
    Barrier both(2);
    std::array<std::string, 2> errors;
    for (std::size_t i = 0; i < 2; ++i) {
        scenes[i].frame.job("reach out", [&, i](World&) {
            both.arrive_and_wait();
            errors[i] = error_from([&] { scenes[1 - i].world.spawn(Number{}); });
        });
    }
    on_threads(2, [&](int i) { scenes[std::size_t(i)].frame.run(1); });

    CHECK(has(errors[0] + errors[1], "deadlock"));
    for (std::size_t i = 0; i < 2; ++i) {
        CHECK(scenes[1 - i].world.size() == (errors[i].empty() ? 1 : 0));
    }

    Schedule alone(scenes[0].world);
    alone.job("reach out", [&](World&) { scenes[1].world.spawn(Health{}); });
    alone.run(1);
    CHECK(scenes[1].world.query().with<Health>().count() == 1);
}

} // namespace test
