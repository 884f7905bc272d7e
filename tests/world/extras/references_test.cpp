#include "support/fixtures.hpp"

#include <weft/bulk.hpp>
#include <weft/changes.hpp>
#include <weft/schedule.hpp>
#include <weft/sim.hpp>

#include <map>
#include <set>

namespace test {

namespace {

struct Gun {
    Entity last;
};
struct Squad {
    std::vector<Entity> members;
};
struct Grudges {
    std::map<Entity, int> by_enemy;
    std::set<Entity> forgiven;
    std::optional<Entity> worst;
};
struct Camera {
    Entity followed;
};
struct Order {
    Entity victim;
};
using Post = weft::Mailbox<Order>;
using Auction = weft::Contest<Entity, int>;
using Sightings = weft::Events<Entity>;

weft::Builder referring() {
    return builder()
        .with<Gun>()
        .with<Squad>()
        .with<Grudges>()
        .resource<Camera>()
        .resource<Post>()
        .resource<Auction>()
        .resource<Sightings>()
        .refs(&Gun::last, &Squad::members, &Camera::followed, &Order::victim)
        .refs<Grudges>([](Grudges& grudges, weft::Builder::Rename rename) {
            rename.keys(grudges.by_enemy);
            rename.keys(grudges.forgiven);
            if (grudges.worst) {
                grudges.worst = rename(*grudges.worst);
            }
        });
}

} // namespace

TEST_CASE("a commit replaces the provisional handles that a pass wrote into live components") {
    World world = (GENERATE(false, true) ? referring().shake() : referring()).build();
    populate(world, 5000, Gun{});
    world.iterate([](Gun& gun, const Number& n, weft::Stage stage) {
        gun.last = stage.insert(Health{n.value});
    });
    world.insert_all();
    const IdSet right =
        world.iterate([](const Gun& gun, const Number& n, weft::View<const Health> shots) {
            return shots.get<Health>(gun.last).now == n.value;
        });
    CHECK(right.size() == 5000);
}

TEST_CASE("a commit replaces a provisional handle, however it got into a declared member") {
    World world = referring().build();
    populate(world, 3000, Gun{});
    Entity owner = world.spawn(Number{}, Gun{});
    world.insert_all();
    const Entity shot = world.insert(Health{});

    SECTION("get") {
        world.get<Gun>(owner).last = shot;
    }
    SECTION("a view") {
        world.access([&](weft::View<Gun> guns) { guns.get<Gun>(owner).last = shot; });
    }
    SECTION("spans") {
        world.query().spans([&](std::span<Gun> guns) { std::ranges::fill(guns, Gun{shot}); });
    }
    SECTION("spawn") {
        owner = world.spawn(Gun{shot});
    }
    SECTION("spawn_n") {
        owner = *weft::spawn_n(world, 2000, [&](std::size_t) { return Gun{shot}; }).begin();
    }
    SECTION("a clone") {
        const Entity original = world.spawn(Gun{shot});
        owner = *weft::clone(world, original, 1).begin();
    }
    SECTION("attach, in the place of a value") {
        world.attach(owner, Gun{shot});
    }
    SECTION("attach, to a set") {
        owner = world.spawn(Speed{});
        world.attach(world.select({owner}), Gun{shot});
    }
    SECTION("a staged attach") {
        world.stage().attach(owner, Gun{shot});
    }
    SECTION("a write, and then a move to another table") {
        world.get<Gun>(owner).last = shot;
        world.attach(owner, Frozen{});
    }
    SECTION("a write, and then a staged move") {
        world.get<Gun>(owner).last = shot;
        world.stage().attach(owner, Frozen{});
    }
    SECTION("a write, and then a move into a hole in another block") {
        world.get<Gun>(owner).last = shot;
        world.remove(where(world, [](int n) { return n == 1; }));
    }
    SECTION("a write, and then a reorder") {
        world.get<Gun>(owner).last = shot;
        weft::reorder(world, [](const Number& n) { return n.value; });
    }
    SECTION("a write, and then a trim") {
        world.get<Gun>(owner).last = shot;
        world.trim();
    }

    world.insert_all();
    REQUIRE(world.has<Health>(world.resolve(shot)));
    CHECK(world.get<Gun>(owner).last == world.resolve(shot));
    validate(world);
}

TEST_CASE("a commit replaces provisional handles in resources and in any container") {
    World world = referring().build();
    const Entity old = world.spawn(Number{});
    const Entity owner = world.spawn(Squad{}, Grudges{});
    const Entity staged = world.insert(Number{});
    world.get<Squad>(owner).members = {old, staged, {}};
    world.get<Grudges>(owner) = {{{old, 1}, {staged, 2}}, {staged}, staged};
    if (GENERATE(false, true)) {
        world.resource<Camera>().followed = staged;
    } else {
        world.access([&](weft::Res<Camera> camera) { camera->followed = staged; });
    }
    const Entity born = *world.insert_all().begin();

    CHECK(world.get<Squad>(owner).members == std::vector<Entity>{old, born, {}});
    const Grudges& grudges = world.get<Grudges>(owner);
    CHECK(grudges.by_enemy == std::map<Entity, int>{{old, 1}, {born, 2}});
    CHECK(grudges.forgiven == std::set{born});
    CHECK(grudges.worst == born);
    CHECK(world.resource<Camera>().followed == born);
}

TEST_CASE("letters, bids and events reach an entity that was staged when they were sent") {
    World world = referring().build();
    const Entity mother = world.spawn(Number{});
    Entity cub;
    world.access([&](weft::Stage stage, weft::Sender<Post> post, weft::Sender<Auction> auction,
                     weft::Sender<Sightings> sightings) {
        cub = stage.insert(Health{});
        post.send({cub, Order{cub}});
        auction.send({cub, mother, 1});
        auction.send({mother, cub, 1});
        sightings.send(cub);
    });
    CHECK(world.resource<Post>()[cub].size() == 1); // This builds an index, which must not stay.
    cub = *world.insert_all().begin();

    REQUIRE(world.resource<Post>()[cub].size() == 1);
    CHECK(world.resource<Post>()[cub][0].victim == cub);
    CHECK(world.resource<Auction>().winner(cub) == mother);
    CHECK(world.resource<Auction>().winner(mother) == cub);
    CHECK(*world.resource<Sightings>().begin() == cub);
}

TEST_CASE("a handle waits for an entity that may yet come, and is null if it never will") {
    World world = referring().build();
    const Entity patient = world.spawn(Gun{});
    const Entity unlucky = world.spawn(Gun{}, Number{});
    {
        weft::Batch batch = world.batch(0);
        world.get<Gun>(patient).last = batch.insert(Health{7});
        populate(world, 1);
        populate(world, 1);
    }
    CHECK_THROWS(world.iterate([](Gun& gun, const Number&, weft::Stage stage) {
        gun.last = stage.insert(Health{});
        throw std::domain_error("planted");
    }));
    world.insert_all();
    CHECK(world.get<Health>(world.get<Gun>(patient).last).now == 7);
    populate(world, 1);
    CHECK(world.get<Gun>(unlucky).last == Entity{});
}

TEST_CASE("a program that resolves its members by hand goes on working") {
    World world = referring().build();
    const Entity owner = world.spawn(Gun{});
    world.get<Gun>(owner).last = world.insert(Health{});
    const Entity born = *world.insert_all().begin();
    CHECK(world.resolve(world.get<Gun>(owner).last) == born);
    CHECK(world.resolve(owner) == owner);
}

TEST_CASE("a commit looks for handles only where something was written") {
    std::atomic<std::size_t> visits = 0;
    World world = builder()
                      .with<Gun>()
                      .refs<Gun>([&](Gun& gun, weft::Builder::Rename rename) {
                          ++visits;
                          gun.last = rename(gun.last);
                      })
                      .build();
    const Entity owner = *populate(world, 20'000, Gun{}).begin();
    populate(world, 1);

    visits = 0;
    world.iterate([](const Gun&, Number& n) { ++n.value; });
    populate(world, 1);
    CHECK(visits == 0);

    world.get<Gun>(owner).last = world.insert(Health{});
    world.insert_all();
    CHECK(visits == 1024);
}

TEST_CASE("a reader of changes sees a handle being replaced, and no more") {
    World world = referring().track<Gun>().build();
    const Entity owner = world.spawn(Gun{});
    weft::Changes<Gun> changes(world);
    world.get<Gun>(owner).last = world.insert(Health{});
    CHECK(changes.take().contains(owner));
    world.insert_all();
    CHECK(changes.take().contains(owner));
    populate(world, 1);
    CHECK(changes.take().empty());
}

TEST_CASE("a hook sees real handles") {
    Entity seen;
    World world =
        referring()
            .on_add<Health>([&](weft::Res<const Camera> camera) { seen = camera->followed; })
            .build();
    world.resource<Camera>().followed = world.insert(Health{});
    const Entity born = *world.insert_all().begin();
    CHECK(seen == born);
}

TEST_CASE("the handle of an entity that a commit's own hook stages waits for the next commit") {
    World world =
        referring()
            .on_add<Gun>([](Gun& gun, weft::Stage stage) { gun.last = stage.insert(Number{7}); })
            .build();
    world.insert(Gun{});
    const Entity gunner = *world.insert_all().begin();
    const Entity bullet = *world.insert_all().begin();
    CHECK(world.get<Gun>(gunner).last == bullet);
}

TEST_CASE("an open batch keeps only its own handles waiting") {
    World world = referring().build();
    const Entity unlucky = world.spawn(Gun{});
    std::optional<weft::Batch> batch = world.batch(0);
    const Entity late = batch->insert(Health{7});
    CHECK_THROWS(world.iterate([](Gun& gun, weft::Stage stage) {
        gun.last = stage.insert(Health{});
        throw std::domain_error("planted");
    }));
    world.insert(Gun{late});
    const Entity patient = *world.insert_all().begin();
    CHECK(world.get<Gun>(unlucky).last == Entity{});

    batch.reset();
    world.insert_all();
    CHECK(world.get<Health>(world.get<Gun>(patient).last).now == 7);
}

} // namespace test
