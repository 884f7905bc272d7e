// What is particular to toggled components. The model test has what they share with the others.

#include "support/fixtures.hpp"

#include <weft/bulk.hpp>
#include <weft/changes.hpp>
#include <weft/ghost.hpp>
#include <weft/hierarchy.hpp>
#include <weft/lookup.hpp>
#include <weft/schedule.hpp>
#include <weft/sim/reorder.hpp>

#include <memory_resource>

namespace test {

namespace {

weft::Builder toggling() {
    return builder().toggled<Health>().toggled<Frozen>().toggled<Counted>();
}

struct Bulky {
    std::array<char, 1024> bytes;
};

struct alignas(256) Aligned {
    int value;
};

/// Gives the entities whose Number passes a Health of that number.
void give_health(World& world, const std::function<bool(int)>& passes) {
    for (const Entity e : where(world, passes)) {
        world.attach(e, Health{world.get<Number>(e).value});
    }
}

} // namespace

TEST_CASE("toggling moves no row and makes no table, by any call") {
    World world = toggling().build();
    const IdSet all = populate(world, 3000);
    const IdSet thirds = where(world, [](int n) { return n % 3 == 0; });
    const std::vector<Entity> order = handles(all);
    const Number* const first = &world.get<Number>(order[0]);

    world.attach(thirds, Frozen{});
    world.attach(order[1], Health{1}, Counted{2});
    world.attach(order[2], Counted{3});
    world.stage().attach(order[5], Health{5});
    world.stage().detach<Frozen>(order[0]);
    world.insert_all();
    CHECK(world.extract<Counted>(order[1])->value == 2);
    CHECK_FALSE(world.extract<Counted>(order[1]));

    validate(world);
    CHECK(world.stats().tables == 1);
    CHECK(handles(everyone(world)) == order);
    CHECK(&world.get<Number>(order[0]) == first);
    CHECK(world.query().with<Frozen>().ids() == thirds - world.select({order[0]}));
    CHECK(numbers(world, world.query().with<Health>().ids()) == std::vector{1, 5});
    CHECK(world.key_of(order[2]) == world.get_key_for<Number, Counted>());
    CHECK(Counted::living == 1);
    check_error([&] { static_cast<void>(world.get<Health>(order[2])); }, {"Health", "it has none"});
}

TEST_CASE("toggled registers a type that nothing else does, but refuses Ghost") {
    World world = weft::Builder().toggled<Frozen>().toggled<Aligned>().toggled<Frozen>().build();
    const Entity e = world.spawn(Frozen{}, Aligned{7});
    CHECK(world.has<Frozen>(e));
    CHECK(world.get<Aligned>(e).value == 7);
    CHECK(reinterpret_cast<std::uintptr_t>(&world.get<Aligned>(e)) % 256 == 0);
    world.remove(e);
    CHECK_FALSE(world.has<Frozen>(e));
    check_error([] { static_cast<void>(weft::Builder().toggled<weft::Ghost>().build()); },
                {"Ghost", "cannot be toggled"});
}

TEST_CASE("a ghost's toggled components are read-only") {
    World world = toggling().with<weft::Ghost>().build();
    const Entity ghost = world.spawn(weft::Ghost{}, Health{3});
    check_error([&] { world.attach(ghost, Frozen{}); }, {"ghost"});
    check_error([&] { world.attach(ghost, Health{}); }, {"ghost"});
    check_error([&] { world.detach<Health>(ghost); }, {"ghost"});
    check_error([&] { world.detach<Health>(world.select({ghost})); }, {"ghost"});
    check_error([&] { ++world.get<Health>(ghost).now; }, {"ghost"});
    world.stage().detach<Health>(ghost);
    check_error([&] { world.insert_all(); }, {"commit has finished", "ghost"});
    CHECK(world.get<const Health>(ghost).now == 3);
    CHECK(world.query().with<Health>().count() == 0);
    CHECK(world.query().with<Health>().with_ghosts().count() == 1);
}

TEST_CASE("views, lookups and parents reach toggled components") {
    World world = toggling().build();
    const std::vector<Entity> all = handles(populate(world, 2100));
    give_health(world, [](int n) { return n % 2 == 0; });

    world.access([&](weft::View<Health, const Frozen> view) {
        CHECK((view.has<Health>(all[2048]) && !view.has<Health>(all[2049])));
        CHECK((view.try_get<Health>(all[1]) == nullptr && !view.has<Frozen>(all[0])));
        view.get<Health>(all[2]).now = -2;
        int sum = 0;
        view.each([&](const Health& h) { sum += h.now; });
        CHECK(sum == 1049 * 1050 - 4);
    });
    std::vector<Health> found(3, Health{9});
    CHECK(weft::lookup(world, std::array{all[1], all[2], all[2098]}, found) == 2);
    CHECK(std::vector{found[0].now, found[1].now, found[2].now} == std::vector{9, -2, 2098});

    const weft::Hierarchy tree(world);
    tree.set_parent(all[4], all[2000]);
    tree.set_parent(all[6], all[2001]);
    tree.propagate(
        [](Health& own, weft::Parent<Health> parent) { own.now += parent ? parent->now : 0; });
    CHECK(world.get<Health>(all[4]).now == 2004);
    CHECK(world.get<Health>(all[6]).now == 6);
}

TEST_CASE("spans end where a toggled component leaves rows out") {
    World world = toggling().build();
    populate(world, 3000);
    give_health(world, [](int n) { return n != 10 && (n < 2100 || n > 2500); });
    std::vector<std::pair<int, int>> runs;
    world.query().serial().spans([&](std::span<const Number> n, std::span<const Health> h) {
        CHECK(
            (n.front().value % 1024 != 0 || reinterpret_cast<std::uintptr_t>(h.data()) % 64 == 0));
        runs.emplace_back(n.front().value, h.back().now);
    });
    CHECK(runs == decltype(runs){{0, 9}, {11, 1023}, {1024, 2047}, {2048, 2099}, {2501, 2999}});
}

TEST_CASE("reorder puts the rows that lack a required toggled component last, in their order") {
    World world = toggling().build();
    populate(world, 8);
    give_health(world, [](int n) { return n % 3 == 1; });
    weft::reorder(world, [](const Health& h) { return -h.now; });
    validate(world);
    CHECK(numbers(world) == std::vector{7, 4, 1, 0, 2, 3, 5, 6});
    CHECK(world.query().collect([](const Health& h) { return h.now; }) == std::vector{7, 4, 1});
    weft::reorder(world,
                  [](const Number& n, const Health* h) { return h != nullptr ? 9 : n.value; });
    CHECK(numbers(world) == std::vector{0, 2, 3, 5, 6, 7, 4, 1});
}

TEST_CASE("new entities with other toggled components get one order, wherever a pass is split") {
    const auto order_from = [](const weft::Builder& options) {
        World world = options.build();
        populate(world, 200, Speed{});
        world.iterate([](const Number& n, weft::Stage stage) {
            if (n.value % 3 == 0) {
                stage.insert(n, Frozen{});
            } else {
                stage.insert(n);
            }
        });
        return numbers(world, world.insert_all());
    };
    std::vector<int> expected = sequence(200);
    std::ranges::stable_partition(expected, [](int n) { return n % 3 == 0; });
    CHECK(order_from(toggling().threads(1)) == expected);
    CHECK(order_from(toggling().shake(GENERATE(1U, 2U))) == expected);
}

TEST_CASE("how often a commit moves toggled values does not depend on where a pass was split") {
    const auto moves_in = [](weft::Builder options) {
        int moves = 0;
        World world = options.toggled<Hooked>().build();
        populate(world, 900, Speed{});
        world.spawn(Number{}, Hooked([&] { ++moves; }, {}));
        world.iterate(
            [](const Speed&, weft::Stage stage) { stage.insert(Number{}, Hooked({}, {})); });
        moves = 0;
        world.insert_all();
        return int{moves};
    };
    CHECK(moves_in(builder(1)) == 1);
    CHECK(moves_in(builder().shake(GENERATE(1U, 2U))) == 1);
}

TEST_CASE("changes to a toggled component are reported for its members alone") {
    World world = toggling().track<Health>().build();
    const std::vector<Entity> all = handles(populate(world, 3000));
    weft::Changes<Health> changes(world);
    give_health(world, [](int n) { return n % 1000 == 999; });
    CHECK(numbers(world, changes.take()) == std::vector{999, 1999, 2999});

    world.attach(all[1999], Frozen{});
    world.remove(all[0]); // The last row moves to the first block.
    CHECK(changes.take().empty());
    ++world.get<Health>(all[1999]).now;
    world.attach(all[1999], Speed{});
    CHECK(numbers(world, changes.take()) == std::vector{1999});
}

TEST_CASE("a toggled type in a key excuses no conflict") {
    const auto depends = [](const weft::Builder& options) {
        World world = options.build();
        weft::Schedule frame(world);
        frame.system("a", [](Number&) {}).with<Frozen>().serial();
        frame.system("b", [](Number&) {}).without<Frozen>().serial();
        return frame.graph().find("label=\"test::Number\"") != std::string::npos;
    };
    CHECK_FALSE(depends(builder()));
    CHECK(depends(toggling()));
}

TEST_CASE("steps attach and detach any component") {
    World world = (GENERATE(false, true) ? toggling() : builder()).build();
    populate(world, 10);
    weft::Schedule frame(world);
    const weft::Capture even =
        frame.system("even", [](Number& n) { return n.value++ % 2 == 0; }).capture();
    const weft::Capture had = frame.system("had", [](const Counted&) { return true; }).capture();
    CHECK(frame.attach(even, Counted{7}).name() == "attach test::Counted");
    frame.detach<Counted>(had - even);
    CHECK(frame.detach<Speed>(even).name() == "detach speed");
    check_error([&] { frame.attach(even, Stranger{}); }, {"Stranger", "not registered"});

    for (const int first : {1, 3}) {
        frame.run(1);
        CHECK(sorted(world.query().collect([](const Number& n, const Counted& c) {
                  return n.value + c.value - 7;
              })) == sequence(first + 9, [&](int n) { return n >= first && n % 2 == 1; }));
    }
}

TEST_CASE("many staged toggles are applied in their order, in parallel") {
    World world = toggling().build();
    populate(world, 40'000);
    world.iterate([](Entity e, const Number& n, weft::Stage stage) {
        stage.attach(e, Health{-1});
        stage.detach<Health>(e);
        if (n.value % 3 == 0) {
            stage.attach(e, Health{n.value});
        }
    });
    world.insert_all();
    validate(world);
    CHECK(world.query().collect([](const Health& h) { return h.now; }) ==
          sequence(40'000, [](int n) { return n % 3 == 0; }));
}

TEST_CASE("memory follows the members of a toggled component") {
    constexpr std::size_t count = 1'000'000;
    constexpr std::size_t page = 1024 * sizeof(Bulky);
    World world = builder().toggled<Bulky>().build();
    const std::vector<Entity> all =
        handles(weft::spawn_n(world, count, [](std::size_t i) { return Number{int(i)}; }));
    world.trim();
    const std::size_t bare = world.stats().bytes;

    std::size_t most = 0;
    for (std::size_t round = 0; round < 50; ++round) { // The ten wander over all blocks.
        world.detach<Bulky>(world.query().with<Bulky>().ids());
        for (std::size_t i = 0; i < 10; ++i) {
            world.attach(all[(i * 50 + round) * 2000], Bulky{});
        }
        most = std::max(most, world.stats().bytes);
    }
    CHECK(most - bare < 11 * page);

    for (const Entity e : world.query().with<Bulky>()) {
        world.detach<Bulky>(e);
    }
    world.trim();
    CHECK(world.stats().bytes == bare);

    world.attach(where(world, [](int n) { return n % 10'000 == 0; }), Bulky{});
    world.remove(world.query().with<Bulky>().ids());
    CHECK(world.stats().bytes - bare < 17 * page); // Few of the hundred pages are kept as spares.

    world.trim();
    const std::size_t before = world.stats().bytes;
    world.spawn(Bulky{}, Speed{}); // A small table has a small page.
    CHECK(world.stats().bytes - before < page / 16);
}

TEST_CASE("a toggled component takes its values' memory from the world's resource") {
    std::vector<std::byte> arena(std::size_t{1} << 20);
    std::pmr::monotonic_buffer_resource source(arena.data(), arena.size(),
                                               std::pmr::null_memory_resource());
    World world = toggling().memory(source).build();
    const auto* const value =
        reinterpret_cast<const std::byte*>(&world.get<Health>(world.spawn(Health{})));
    CHECK((value >= arena.data() && value < arena.data() + arena.size()));

    const Entity e = world.spawn(Number{});
    for (int i = 0; i < 100'000; ++i) { // It would run out unless pages were used again.
        world.attach(e, Health{i});
        world.detach<Health>(e);
    }
    const auto healthy = [](std::size_t) { return Health{}; };
    weft::spawn_n(world, 1, healthy); // The world keeps the closure's plan.
    const std::size_t before = world.stats().bytes;
    CHECK_THROWS_AS(weft::spawn_n(world, 1'000'000, healthy), std::bad_alloc);
    CHECK(world.stats().bytes <= before);
}

} // namespace test
