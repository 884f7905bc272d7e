// What tells of a value that changes: `on_replace`, `track` and Mut.

#include "support/fixtures.hpp"

#include <weft/bulk.hpp>
#include <weft/changes.hpp>
#include <weft/hierarchy.hpp>
#include <weft/mut.hpp>
#include <weft/schedule.hpp>
#include <weft/sim/reorder.hpp>

namespace test {

namespace {

struct Prey {
    Entity entity;
};

} // namespace

TEST_CASE("on_replace sees the old and the new value, for each way to attach") {
    std::string log;
    weft::Builder from = weft::Builder().with<Number>().with<std::string>().with<Frozen>();
    if (GENERATE(false, true)) {
        from.toggled<std::string>();
    }
    from.on_add<std::string>([&](const std::string& now) { log += '+' + now + ' '; });
    from.on_replace<std::string>(
        [&](Entity, const std::string& old, const std::string& now, const Number& n) {
            log += std::to_string(n.value) + old + '>' + now + ' ';
        });
    World world = from.build();
    const Entity a = world.spawn(Number{1}, std::string("a"));
    const Entity b = world.spawn(Number{2});
    const auto take = [&] { return std::exchange(log, ""); };

    world.attach(a, std::string("b"));
    world.attach(a, Frozen{}, std::string("c"));
    world.get<std::string>(a) = "d";
    CHECK(take() == "+a 1a>b 1b>c ");
    world.attach(world.select({a, b}), std::string("e"));
    CHECK(take() == "+e 1d>e ");

    const weft::Stage stage = world.stage();
    stage.attach(a, std::string("f"));
    stage.attach(a, std::string("g"));
    stage.detach<Frozen>(a);
    stage.detach<std::string>(b);
    stage.attach(b, std::string("h"));
    stage.attach(stage.insert(Number{3}, std::string("i")), std::string("j"));
    world.insert_all();
    CHECK(take() == "+j +h 1e>g ");
    stage.attach(a, std::string("k"));
    stage.remove(a);
    world.insert_all();
    CHECK(take().empty());
}

TEST_CASE("on_replace sees settled handles, and old values end once") {
    Entity seen;
    World world =
        builder()
            .with<Prey>()
            .refs(&Prey::entity)
            .on_replace<Prey>([&](Entity, const Prey&, const Prey& now) { seen = now.entity; })
            .on_replace<Counted>(
                [](Entity, const Counted&, const Counted&) { throw std::domain_error("planted"); })
            .build();
    const Entity e = world.spawn(Prey{}, Counted(1));
    world.stage().attach(e, Prey{world.insert(Number{})});
    const IdSet born = world.insert_all();
    CHECK(seen == *born.begin());
    CHECK_THROWS_AS(world.attach(e, Counted(2)), std::domain_error);
    CHECK((Counted::living == 1 && world.get<Counted>(e).value == 2));
}

TEST_CASE("a reader gets just the entities that were written") {
    weft::Builder from = builder().track<Health>().shake();
    World world = (GENERATE(false, true) ? from.toggled<Health>() : from).build();
    const std::vector<Entity> e = handles(populate(world, 3000, Health{}));
    weft::Changes<Health> changes(world);
    const auto take = [&] { return sorted(numbers(world, changes.take())); };
    CHECK(take() == sequence(3000));

    world.iterate([](const Number& n, weft::Mut<Health> health) {
        health.write().now = n.value % 1000 == 7 ? 1 : 0;
    });
    CHECK(take().size() == 3000);
    world.iterate([](weft::Mut<Health> health) {
        if (health->now == 1) {
            health.write().now = 2;
        }
    });
    world.attach(e[7], Frozen{});
    world.remove(e[3]);
    weft::reorder(world, [](const Number& n) { return -n.value; });
    CHECK(take() == std::vector{7, 1007, 2007});
    CHECK(world.get<const Health>(e[1007]).now == 2);

    world.get<Health>(e[1]).now = 1;
    world.attach(e[2], Health{});
    world.attach(world.select({e[4], e[2500]}), Health{});
    world.iterate_ids(world.select({e[5], e[9]}), [](Health&) {});
    world.stage().attach(e[6], Health{});
    world.insert(Number{3000}, Health{});
    world.insert_all();
    world.trim();
    world.spawn(Number{3001}, Health{});
    weft::spawn_n(world, 1, [](std::size_t) { return std::pair{Number{3002}, Health{}}; });
    CHECK(take() == std::vector{1, 2, 4, 5, 6, 9, 2500, 3000, 3001, 3002});
    CHECK(take().empty());
}

TEST_CASE("a Mut works in fused systems, sorted passes and hooks") {
    weft::Builder from = builder().with<int>().on_add<Frozen>([](weft::Mut<int> n) { n.set(-1); });
    World world = from.track<int>().build();
    const std::vector<Entity> e = handles(populate(world, 3000, 0));
    weft::Changes<int> changes(world);
    static_cast<void>(changes.take());

    weft::Schedule frame(world);
    frame.system("speed", [](const Number&, Speed*) {});
    frame.system("set", [](weft::Mut<int> n, weft::Mut<Number> own) { n.set(own->value == 2000); });
    frame.run(1);
    CHECK(changes.take().size() == 1);
    frame.run(1);
    CHECK(changes.take().empty());

    world.query()
        .sorted_by([](const Number& n) { return -n.value; })
        .each([](weft::Mut<int> n, const Number& own) {
            n.set(own.value == 2000 || own.value == 5);
        });
    CHECK(changes.take().contains(e[5]));
    world.attach(e[6], Frozen{});
    CHECK((changes.take().contains(e[6]) && world.get<const int>(e[6]) == -1));
}

} // namespace test
