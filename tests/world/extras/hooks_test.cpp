#include "support/fixtures.hpp"

#include <weft/bulk.hpp>
#include <weft/get_or_create.hpp>

#include <stdexcept>

namespace test {

namespace {

/// Logs a Number for each entity that gains Health, and its negation for each that loses it.
weft::Builder logging(std::vector<int>& log) {
    return builder()
        .on_add<Health>([&](const Number& n) { log.push_back(n.value); })
        .on_remove<Health>([&](const Number& n, const Health&) { log.push_back(-n.value); });
}

} // namespace

TEST_CASE("every way to gain or lose a component runs its hook, with its siblings there") {
    std::vector<int> log;
    const auto logged = [&] { return std::exchange(log, {}); };
    {
        World world = logging(log).build();
        const Entity one = world.spawn(Number{1}, Health{});
        const Entity two = world.spawn(Number{2});
        world.attach(two, Health{});
        world.attach(two, Health{});
        world.attach(two, Frozen{});
        world.insert(Number{3}, Health{});
        world.insert(Health{}); // It lacks what the hooks require.
        world.insert_all();
        CHECK(logged() == std::vector{1, 2, 3});

        world.detach<Health>(one);
        world.extract<Health>(two);
        world.attach(world.select({one, two}), Health{});
        world.detach<Health>(world.select({two}));
        weft::get_or_create<Health>(world, two);
        CHECK(logged() == std::vector{-1, -2, 1, 2, -2, 2});

        const IdSet clones = weft::clone(world, one, 2);
        weft::spawn_n(world, 1, [](std::size_t) { return std::pair{Number{4}, Health{}}; });
        world.remove(clones);
        world.remove(two);
        CHECK(logged() == std::vector{1, 1, 4, -1, -1, -2});
    }
    CHECK(sorted(log) == std::vector{-4, -3, -1});
}

TEST_CASE("a commit runs hooks for its net effect") {
    std::vector<int> log;
    World world = logging(log).build();
    const weft::Stage stage = world.stage();
    const Entity renewed = world.spawn(Number{1}, Health{});
    const Entity replaced = world.spawn(Number{2}, Health{});
    const Entity removed = world.spawn(Number{3}, Health{});
    const Entity passing = world.spawn(Number{4});
    log.clear();
    stage.detach<Health>(renewed);
    stage.attach(renewed, Health{});
    stage.attach(replaced, Health{});
    stage.remove(removed);
    stage.attach(passing, Health{});
    stage.detach<Health>(passing);
    stage.remove(stage.insert(Number{5}, Health{}));
    stage.detach<Health>(stage.insert(Number{6}, Health{}));
    stage.attach(stage.insert(Number{7}), Health{});
    world.insert_all();
    CHECK(log == std::vector{-1, -3, 7, 1});
}

TEST_CASE("hooks run on the caller, in one order on any thread count") {
    const auto trace = [](int threads) {
        std::vector<int> log;
        const auto caller = std::this_thread::get_id();
        World world = logging(log)
                          .on_add<Health>(
                              [&] { log.push_back(std::this_thread::get_id() == caller ? 0 : 1); })
                          .threads(threads)
                          .build();
        populate(world, 50'000);
        world.iterate([&](Entity e, const Number& n) {
            if (n.value % 3 == 0) {
                world.insert(n, Health{});
            } else {
                world.stage().attach(e, Health{});
            }
        });
        world.insert_all();
        world.remove(where(world, [](int n) { return n % 2 == 0; }));
        return std::vector(log);
    };
    const std::vector<int> serial = trace(1);
    CHECK(serial.size() == 125'000);
    CHECK((trace(thread_count()) == serial));
}

TEST_CASE("a hook inserts an entity and removes its own; both are staged, and applied once") {
    World world = builder()
                      .on_add<Mortal>([](Entity self, const Number& n, weft::Stage stage) {
                          stage.insert(Number{n.value + 1});
                          stage.remove(self);
                      })
                      .build();
    CHECK(numbers(world, populate(world, 1, Mortal{})) == std::vector{0});
    for (int i = 0; i < 2; ++i) {
        world.insert_all();
        CHECK(numbers(world) == std::vector{1});
    }
}

TEST_CASE("sets that a removal hook uses or makes stay right") {
    std::function<void()> hook;
    World world = builder()
                      .on_remove<Health>([&] {
                          if (hook) {
                              hook();
                          }
                      })
                      .build();
    const IdSet all = populate(world, 10, Health{});
    const IdSet low = where(world, [](int n) { return n < 3; });
    IdSet made;
    hook = [&] { made = all - low; };
    if (GENERATE(true, false)) {
        world.remove(low);
    } else {
        world.detach<Health>(low);
    }
    hook = {};
    validate(world);
    CHECK(sorted(numbers(world, made)) == sequence(10, [](int n) { return n >= 3; }));
    CHECK(all == everyone(world));
}

TEST_CASE("if a hook throws, the call finishes and then rethrows") {
    std::function<void()> hook = [] { throw std::range_error("planted"); };
    int calls = 0;
    World other = make_world();
    World world = builder().on_remove<Number>([&] { ++calls, hook(); }).build();
    CHECK_THROWS_AS(world.remove(populate(world, 5)), std::range_error);
    CHECK(calls == 5);
    CHECK(world.size() == 0);

    hook = [&] { world.insert_all(); };
    check_error([&] { world.remove(world.spawn(Number{})); }, {"insert_all", "of remove", "stage"});
    hook = [&] { static_cast<void>(other.size()); };
    check_error([&] { world.remove(world.spawn(Number{})); }, {"size"});
    check_error([] { static_cast<void>(builder().on_add<Stranger>([] {}).build()); }, {"Stranger"});
}

} // namespace test
