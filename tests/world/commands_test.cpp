#include "support/fixtures.hpp"

#include <memory>
#include <random>
#include <stdexcept>

namespace test {

namespace {

static_assert(!std::is_convertible_v<weft::Batch, weft::Stage>);

struct Child {
    Entity parent;
    std::array<Entity, 2> siblings{};
};
struct Team {
    std::vector<Entity> members;
};

template <unsigned>
struct Flag {};

World family_world() {
    return builder()
        .with<Child>()
        .with<Team>()
        .refs(&Child::parent, &Child::siblings, &Team::members)
        .build();
}

} // namespace

TEST_CASE("a staged removal wins over an attach in either order") {
    World world = make_world();
    const std::vector<Entity> e = handles(populate(world, 2, Counted{}));
    world.stage().attach(e[0], Counted{});
    world.stage().remove(e[0]);
    world.stage().remove(e[1]);
    world.stage().attach(e[1], Counted{});
    world.stage().remove(e[1]);
    world.stage().attach(Entity{}, Counted{});
    CHECK(world.size() == 2);
    CHECK(world.insert_all().empty());
    CHECK(world.size() == 0);
    CHECK(Counted::living == 0);
}

TEST_CASE("staged attaches and detaches of one type act as if one by one") {
    World world = make_world();
    const std::vector<Entity> e = handles(populate(world, 3, Counted{1}));
    const weft::Stage stage = world.stage();
    stage.detach<Counted>(e[0]);
    stage.attach(e[1], Counted{3});
    stage.attach(e[2], Counted{4});
    stage.attach(e[0], Counted{2});
    stage.detach<Counted>(e[1]);
    stage.attach(e[2], Counted{5});
    world.insert_all();
    CHECK(world.get<Counted>(e[0]).value == 2);
    CHECK_FALSE(world.has<Counted>(e[1]));
    CHECK(world.get<Counted>(e[2]).value == 5);
    CHECK(Counted::living == 2);
}

TEST_CASE("when workers stage for one entity, the last in serial order wins") {
    World world = make_world();
    const Entity target = world.spawn();
    populate(world, 100'000);
    world.iterate([&](Entity e, const Number& n, weft::Stage stage) {
        stage.attach(target, Health{n.value});
        if (n.value % 2 == 0) {
            stage.remove(e);
        } else {
            stage.attach(e, Health{-n.value});
        }
    });
    world.insert_all();
    validate(world);
    CHECK(world.get<Health>(target).now == 99'999);
    CHECK(world.size() == 50'001);
    CHECK(
        world.iterate([](const Number& n, const Health& h) { return h.now == -n.value; }).size() ==
        50'000);
}

TEST_CASE("a provisional handle is a target within its commit, and in the next") {
    World world = make_world();
    const Entity kept = world.insert(Number{1}, Frozen{});
    const Entity dropped = world.insert(Number{2}, Counted{});
    world.stage().attach(kept, Health{3});
    world.stage().detach<Frozen>(kept);
    world.stage().remove(dropped);
    CHECK(numbers(world, world.insert_all()) == std::vector{1});
    const Entity real = world.resolve(kept);
    CHECK(world.get<Health>(real).now == 3);
    CHECK_FALSE(world.has<Frozen>(real));
    CHECK(Counted::living == 0);

    world.stage().remove(kept);
    world.insert_all();
    CHECK_FALSE(world.alive(real));
    CHECK_FALSE(world.alive(kept));
}

TEST_CASE("a worker stages a parent, then a child that refers to it") {
    World world = family_world();
    const Entity earlier = world.insert(Mortal{});
    const Entity real = *populate(world, 40'000).begin();
    const Entity resolved = world.resolve(earlier);
    world.iterate([&](Entity e, const Number& n) {
        const Entity parent = world.insert(Health{n.value});
        const Entity child = world.insert(n, Child{parent, {real, earlier}});
        world.stage().attach(e, Team{{parent, child}});
    });
    world.insert_all();
    using Everything = weft::View<const Health, const Child>;
    const IdSet children = world.iterate([&](const Number& n, const Child& c, Everything view) {
        return view.get<Health>(c.parent).now == n.value &&
               c.siblings == std::array{real, resolved};
    });
    const IdSet teams = world.iterate([](const Team& team, Everything view) {
        return view.get<Child>(team.members.at(1)).parent == team.members.at(0);
    });
    CHECK(children.size() == 40'000);
    CHECK(teams.size() == 40'000);
}

TEST_CASE("refs takes an inherited member once it is told the component") {
    struct Heir : Child {};
    weft::Builder heirs = builder().with<Heir>();
    check_error([&] { static_cast<void>(weft::Builder(heirs).refs(&Heir::parent).build()); },
                {"refs<"});
    World world = heirs.refs<Heir>(&Heir::parent).build();
    const Entity e = world.insert();
    const Heir heir{{e}};
    world.stage().attach<Heir>(e, heir);
    world.insert_all();
    CHECK(world.get<Heir>(world.resolve(e)).parent == world.resolve(e));
}

TEST_CASE("commands on random targets act as if one by one, however many each block has") {
    const int commands = GENERATE(10, 200, 3000, 40'000);
    std::vector<int> hooked;
    World staged =
        builder().on_add<Speed>([&](const Number& n) { hooked.push_back(n.value); }).build();
    World direct = make_world();
    constexpr std::size_t count = 9000;
    std::vector<Entity> handles;
    for (World* world : {&direct, &staged}) {
        const IdSet all = populate(*world, count);
        handles.assign(all.begin(), all.end());
    }

    std::mt19937 random(1);
    for (int i = 0; i < commands; ++i) {
        const Entity e = handles[random() % count];
        const auto apply = [&, choice = random() % 16](auto&& target) {
            if (choice == 0) {
                target.remove(e);
            } else if (choice < 4) {
                target.template detach<Health>(e);
            } else if (choice < 12) {
                target.attach(e, Health{i});
            } else {
                target.attach(e, Speed{});
            }
        };
        apply(staged.stage());
        if (direct.alive(e)) {
            apply(direct);
        }
    }
    staged.insert_all();

    validate(staged);
    std::vector<int> with_speed;
    for (const Entity e : handles) {
        REQUIRE(staged.alive(e) == direct.alive(e));
        REQUIRE(staged.has<Health>(e) == direct.has<Health>(e));
        REQUIRE(staged.has<Speed>(e) == direct.has<Speed>(e));
        if (direct.has<Health>(e)) {
            REQUIRE(staged.get<Health>(e).now == direct.get<Health>(e).now);
        }
        if (direct.has<Speed>(e)) {
            with_speed.push_back(direct.get<Number>(e).value);
        }
    }
    CHECK(hooked == with_speed);
}

TEST_CASE("the rows of one block may go to many tables, and keep their order in each") {
    World world = builder().with<Flag<0>>().with<Flag<1>>().with<Flag<2>>().with<Flag<3>>().build();
    // Ways 1 to 15 are sets of flags. The last two both leave an entity without components.
    constexpr unsigned stripped = 16;
    constexpr unsigned removed = 17;
    std::array<std::vector<Entity>, removed + 1> by_way;
    const weft::Stage stage = world.stage();
    for (unsigned i = 0; i < 3000; ++i) {
        const Entity e = world.spawn(Frozen{});
        const std::size_t way = i % by_way.size();
        by_way[way].push_back(e);
        if (way == removed) {
            stage.remove(e);
        } else if (way == stripped) {
            stage.detach<Frozen>(e);
        } else {
            [&]<unsigned... Bit>(std::integer_sequence<unsigned, Bit...>) {
                (((way >> Bit & 1) != 0 ? stage.attach(e, Flag<Bit>{}) : void()), ...);
            }(std::make_integer_sequence<unsigned, 4>{});
        }
    }
    world.insert_all();

    validate(world);
    decltype(by_way) found;
    for (const Entity e : world.query()) {
        const unsigned flags =
            (world.has<Flag<0>>(e) ? 1U : 0U) | (world.has<Flag<1>>(e) ? 2U : 0U) |
            (world.has<Flag<2>>(e) ? 4U : 0U) | (world.has<Flag<3>>(e) ? 8U : 0U);
        found[world.has<Frozen>(e) ? flags : stripped].push_back(e);
    }
    by_way[removed].clear();
    std::ranges::sort(found[0]); // Those that stay fill the gaps.
    CHECK(found == by_way);
}

TEST_CASE("staged values of any size and alignment arrive whole") {
    struct alignas(256) Wide {
        int value;
    };
    using Huge = std::array<int, 300'000>;
    World world = builder().with<Wide>().with<Huge>().build();
    const std::vector<Entity> all = handles(populate(world, 500));
    const auto huge = std::make_unique<Huge>();
    huge->back() = 7;
    for (int i = 0; const Entity e : all) {
        world.stage().attach(e, Health{i});
        world.stage().attach(e, Wide{i});
        if (i++ % 200 == 0) {
            world.stage().attach(e, *huge);
        }
    }
    world.insert_all();
    const IdSet whole =
        world.iterate([](const Number& n, const Health& h, const Wide& w, const Huge* big) {
            return h.now == n.value && w.value == n.value && (big == nullptr || big->back() == 7);
        });
    CHECK(whole.size() == 500);
    CHECK(world.query().with<Huge>().count() == 3);
}

TEST_CASE("commands are dropped with a pass that throws, and with their world") {
    {
        World world = make_world();
        const Entity e = world.spawn(Number{});
        const auto fail = [&](Entity self) {
            world.stage().attach(self, Counted{});
            world.stage().remove(self);
            throw std::range_error("planted");
        };
        CHECK_THROWS_AS(world.iterate(fail), std::range_error);
        CHECK(Counted::living == 0);
        world.insert_all();
        CHECK(world.alive(e));
        world.stage().attach(e, Counted{});
        check_error([&] { world.stage().attach(e, Stranger{}); }, {"Stranger"});
        check_error([&] { world.stage().detach<Stranger>(e); }, {"Stranger"});
    }
    CHECK(Counted::living == 0);
}

TEST_CASE("batches commit after the rest, by number, whichever thread finishes first") {
    World world = make_world();
    const Entity target = world.spawn();
    on_threads(6, [&](int t) {
        auto batch = world.batch(std::uint64_t(10 - t));
        for (int i = 0; i < 5000; ++i) {
            batch.insert(Number{1 + (5 - t) * 5000 + i});
        }
        batch.attach(target, Health{t});
    });
    world.insert(Number{0});
    world.stage().attach(target, Health{-1});
    CHECK(numbers(world, world.insert_all()) == sequence(30'001));
    CHECK(world.get<Health>(target).now == 0);
}

TEST_CASE("a batch is published whole when it is destroyed, unless by an exception") {
    World world = make_world();
    {
        auto first = world.batch(1);
        const Entity e = first.insert(Number{1});
        CHECK(world.insert_all().empty());
        weft::Batch second = std::move(first);
        second.attach(e, Frozen{});
        // NOLINTNEXTLINE(bugprone-use-after-move): that is the test.
        check_error([&] { first.remove(e); }, {"moved from"});
    }
    try {
        auto doomed = world.batch(2);
        doomed.insert(Counted{});
        throw std::range_error("planted");
    } catch (const std::range_error&) {
    }
    CHECK(Counted::living == 0);
    world.insert_all();
    CHECK(world.query().with<Frozen>().count() == 1);
    CHECK(world.size() == 1);

    auto outer = world.batch(3);
    check_error([&] { world.iterate([&] { static_cast<void>(world.batch(4)); }); }, {"Batch"});
    check_error([&] { world.iterate([&] { outer.insert(); }); }, {"Batch"});
    outer.insert(Counted{});
    world = make_world(); // The batch outlives its world.
}

} // namespace test
