// Handles that nobody has declared.

#include "support/fixtures.hpp"
#include "support/folder.hpp"

#include <weft/io.hpp>
#include <weft/schedule.hpp>
#include <weft/sim.hpp>

#include <deque>
#include <map>
#include <set>
#include <unordered_map>
#include <variant>

namespace test {

namespace {

struct Aim {
    int shots = 0;
    Entity target;

    friend bool operator==(const Aim&, const Aim&) = default;
};

struct Everywhere {
    Aim nested;
    std::array<Aim, 2> array;
    std::vector<std::optional<Entity>> list;
    std::deque<Aim> queue;
    std::variant<int, Entity> either;
    std::tuple<int, Entity> tuple;
    std::set<Entity> set;
    std::map<std::pair<int, Entity>, Entity> by_pair;
    std::unordered_map<Entity, std::vector<Entity>> hashed;

    friend bool operator==(const Everywhere&, const Everywhere&) = default;
};

Everywhere everywhere(Entity a, Entity b) {
    return {{1, a}, {{{2, b}, {3, a}}}, {a, std::nullopt, b}, {{4, b}}, b, {5, a},
            {a, b}, {{{6, a}, b}},      {{a, {b}}, {b, {a}}}};
}

} // namespace

TEST_CASE("a commit and a merge find every handle, wherever it lies") {
    weft::Builder builder = weft::Builder().with<Number>().with<Everywhere>();
    builder.relation<Everywhere>("link").resource<Everywhere>("all");
    builder.resource<weft::Events<Everywhere>>("news");
    World world = builder.build();
    const Entity first = world.insert(Number{1});
    const Entity second = world.insert(Number{2});
    const Entity holder = world.insert(everywhere(first, second));
    world.stage().link(first, second, everywhere(first, second));
    world.resource<Everywhere>() = everywhere(first, second);
    world.resource<weft::Events<Everywhere>>().send(everywhere(first, second));
    world.insert_all();

    const auto link_value = [](World& w, Entity a, Entity b) {
        return w.access([&](weft::Links<Everywhere> links) { return *links.find(a, b); });
    };
    const Entity a = world.resolve(first);
    const Entity b = world.resolve(second);
    CHECK(world.get<Everywhere>(holder) == everywhere(a, b));
    CHECK(link_value(world, a, b) == everywhere(a, b));
    CHECK(world.resource<Everywhere>() == everywhere(a, b));
    CHECK(*world.resource<weft::Events<Everywhere>>().begin() == everywhere(a, b));

    World other = builder.build();
    other.spawn(Number{0}); // So that each new handle is the old one of another entity.
    weft::merge(other, weft::pack(world, everyone(world)));
    const auto numbered = [&](int value) {
        return other.query().find([=](const Number& n) { return n.value == value; });
    };
    const Everywhere expected = everywhere(numbered(1), numbered(2));
    CHECK(numbered(1) != a);
    CHECK(other.get<Everywhere>(other.query().with<Everywhere>().first()) == expected);
    CHECK(link_value(other, numbered(1), numbered(2)) == expected);
}

TEST_CASE("a handle is found however many writes have come before it") {
    const bool is_toggled = GENERATE(false, true);
    const int writes = GENERATE(0, 5, 3000);
    const int way = GENERATE(0, 1, 2, 3);
    weft::Builder builder = weft::Builder().threads(thread_count()).with<Number>().with<Aim>();
    World world = (is_toggled ? builder.toggled<Aim>() : builder).build();
    const std::vector<Entity> all = handles(populate(world, 3000, Aim{}));

    for (std::size_t round = 0; round < 3; ++round) {
        world.insert_all();
        world.insert_all();
        const Entity holder = all[2999 - round];
        Aim& early = world.get<Aim>(all[1500]);
        for (int i = 0; i < writes; ++i) {
            world.get<Aim>(all[std::size_t(i % 1000)]).shots += 1;
        }
        const Entity staged = early.target = world.insert(Number{});
        if (way == 0) {
            world.get<Aim>(holder).target = staged;
        } else if (way == 1) {
            world.access([&](weft::View<Aim> aims) { aims.get<Aim>(holder).target = staged; });
        } else if (way == 2) {
            world.attach(holder, Aim{0, staged});
        } else {
            world.iterate([&](Entity e, weft::Mut<Aim> aim) {
                if (e == holder) {
                    aim.write().target = staged;
                }
            });
        }
        world.remove(all[1100 + round]); // The last row moves into a block that nobody has written.
        const Entity born = *world.insert_all().begin();
        REQUIRE(world.get<const Aim>(holder).target == born);
        REQUIRE(world.get<const Aim>(all[1500]).target == born);
    }
}

TEST_CASE_METHOD(TemporaryFolder, "a handle that is written long after its commit is never lost") {
    struct Squad {
        std::vector<Entity> members;
    };
    const auto play = [](bool resolves) {
        World world =
            weft::Builder().with<Number>().with<Aim>().with<Squad>().resource<Aim>().build();
        const Entity staged = world.insert(Number{});
        const Entity e = world.spawn(Aim{}, Squad{});
        for (int turn = 0; turn < 5; ++turn) {
            world.insert_all();
        }
        const Entity written = resolves ? world.resolve(staged) : staged;
        world.get<Aim>(e).target = world.resource<Aim>().target = written;
        world.get<Squad>(e).members = {written};
        world.insert_all();
        return std::tuple{std::move(world), e, written};
    };
    auto [resolved, e, real] = play(true);
    auto [world, same, provisional] = play(false);
    CHECK(weft::hash(world) == weft::hash(resolved));
    CHECK((weft::pack(world, everyone(world)) == weft::pack(resolved, everyone(resolved))));
    if (GENERATE(false, true)) {
        weft::save(world, path / "a");
        weft::load(world, path / "a");
    }
    for (int turn = 0; turn < 3; ++turn) { // By the end, the handle has expired.
        populate(world, 1);
    }
    CHECK((world.get<Aim>(e).target == real && world.resource<Aim>().target == real));
    CHECK(world.get<Squad>(e).members[0] == real);
}

TEST_CASE("a handle that is stored late is real in a world that takes over the snapshot") {
    const weft::Builder builder = weft::Builder().with<Aim>().with<Frozen>();
    World world = builder.build();
    const Entity holder = world.spawn(Aim{});
    const Entity staged = world.insert(Frozen{});
    for (int turn = 0; turn < 3; ++turn) {
        world.insert_all();
    }
    world.get<Aim>(holder).target = staged;
    world.insert(Aim{1, staged});

    World other = builder.build();
    weft::restore(other, weft::snapshot(world));
    other.insert_all();
    CHECK(other.query().collect([](const Aim& aim) { return aim.target; }) ==
          std::vector(2, world.resolve(staged)));
}

TEST_CASE("a handle that a hook stores in its last turn is replaced") {
    Entity staged;
    World world = weft::Builder()
                      .with<Aim>()
                      .with<Frozen>()
                      .on_add<Aim>([&](Aim& aim) { aim.target = staged; })
                      .build();
    staged = world.insert(Frozen{});
    const Entity real = *world.insert_all().begin();
    world.insert(Aim{});
    CHECK(world.get<Aim>(*world.insert_all().begin()).target == real);
}

TEST_CASE("a handle of a batch that is dropped after a commit becomes null") {
    World world = weft::Builder().with<Aim>().with<Frozen>().build();
    const Entity holder = world.spawn(Aim{});
    const auto fail_in_batch = [&] {
        weft::Batch batch = world.batch(1);
        const Entity staged = batch.insert(Frozen{});
        world.insert_all();
        world.get<Aim>(holder).target = staged;
        throw weft::Error("dropped");
    };
    check_error(fail_in_batch, {"dropped"});
    world.insert_all();
    world.insert_all();
    CHECK(!world.get<Aim>(holder).target);
}

} // namespace test
