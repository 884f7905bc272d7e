#include "support/fixtures.hpp"

#include <weft/hierarchy.hpp>
#include <weft/prefab.hpp>

#include <thread>

namespace test {

using weft::Prefab;

namespace {

/// The Numbers of a subtree, as "1(2 3(4))".
std::string outline(World& world, Entity root) { // NOLINT(misc-no-recursion)
    std::string children;
    for (const Entity child : weft::Hierarchy(world).children(root)) {
        children += (children.empty() ? "(" : " ") + outline(world, child);
    }
    return std::to_string(world.get<Number>(root).value) + children + (children.empty() ? "" : ")");
}

Prefab numbered(const World& world, int number) {
    return Prefab(world).set(Number{number});
}

struct Points {
    Entity at;
    std::vector<Entity> others = {};
};
struct MountedOn {
    Entity by;
};

/// Its copies throw once they are armed.
struct Touchy {
    Touchy() = default;
    Touchy(Touchy&&) noexcept = default;
    Touchy(const Touchy& /*other*/) {
        if (is_armed) {
            throw std::domain_error("a copy");
        }
    }

    static inline bool is_armed = false;
};

} // namespace

TEST_CASE("an instance has a prefab's components, which arguments override or add to") {
    World world = builder().with<std::unique_ptr<int>>().toggled<Frozen>().build();
    const weft::Stage stage = world.stage();
    std::vector<Entity> staged;
    {
        Prefab archer(world);
        archer.set(Health{60}).set(Number{1}).set(Counted{2}).set(Health{70});
        Prefab veteran = archer;
        veteran.set(Health{90}).unset<Counted>().unset<Speed>().set(Frozen{});
        CHECK(archer.try_get<Health>()->now == 70);
        CHECK(veteran.try_get<Counted>() == nullptr);

        staged = {stage.instantiate(archer),
                  stage.instantiate(archer, Number{5}),
                  stage.instantiate(archer, Speed{3}),
                  stage.instantiate(archer, Mortal{}, Number{6}),
                  stage.instantiate(veteran, std::make_unique<int>(7)),
                  stage.instantiate(Prefab(world))};
        archer.set(Health{0});
    }
    CHECK(world.insert_all().size() == 6);
    const auto born = [&](std::size_t i) { return world.resolve(staged[i]); };
    const weft::Key key = world.get_key_for<Health, Number, Counted>();
    CHECK(world.key_of(born(0)) == key);
    CHECK(world.get<Health>(born(0)).now == 70);
    CHECK(world.get<Number>(born(1)).value == 5);
    CHECK(world.key_of(born(2)) == key + world.get_key_for<Speed>());
    CHECK(world.get<Speed>(born(2)).value == 3);
    CHECK(world.key_of(born(3)) == key + world.get_key_for<Mortal>());
    CHECK(world.get<Number>(born(3)).value == 6);
    CHECK(world.key_of(born(4)) ==
          world.get_key_for<Health, Number, Frozen, std::unique_ptr<int>>());
    CHECK(*world.get<std::unique_ptr<int>>(born(4)) == 7);
    CHECK(world.key_of(born(5)).empty());
    CHECK(Counted::living == 4);
}

TEST_CASE("runs of instances keep their values apart from the rows staged between them") {
    World world = make_world();
    const weft::Stage stage = world.stage();
    std::vector<int> expected;
    for (int run = 0; run < 40; ++run) {
        const Prefab prefab =
            Prefab(world).set(Number{run}).set(Health{}); // Mostly at one address.
        for (int i = 0; i < run * run; ++i) {
            expected.push_back(i % 7 == 3 || i == 100 ? -i : run);
            if (i == 100) {
                stage.insert(Health{}, Number{-i});
            } else if (i % 7 == 3) {
                stage.instantiate(prefab, Number{-i});
            } else {
                stage.instantiate(prefab);
            }
        }
    }
    CHECK((numbers(world, world.insert_all()) == expected));
}

TEST_CASE("prefabs that were made one after another stay apart when arguments add to them") {
    World world = make_world();
    const Prefab first = numbered(world, 1);
    const Prefab second = Prefab(first).set(Frozen{});
    const Entity a = world.stage().instantiate(first, Speed{2});
    const Entity b = world.stage().instantiate(second, Health{3}); // Its id is one lower.
    world.insert_all();
    CHECK(world.key_of(world.resolve(a)) == world.get_key_for<Number, Speed>());
    CHECK(world.key_of(world.resolve(b)) == world.get_key_for<Number, Frozen, Health>());
}

TEST_CASE("a prefab's children join the hierarchy, from a thread, a batch or a pass") {
    World world = builder().shake().build();
    Prefab bow = numbered(world, 2).add_child(numbered(world, 3));
    Prefab archer = numbered(world, 1).add_child(bow).add_child(numbered(world, 4));
    bow.set(Number{9});
    archer.add_child(archer);

    populate(world, 100, Speed{});
    world.iterate([&](const Speed&, weft::Stage stage) { stage.instantiate(archer, Mortal{}); });
    world.stage().instantiate(archer, Mortal{});
    world.batch(1).instantiate(archer, Mortal{});
    CHECK(world.insert_all().size() == 102 * 8);
    validate(world);
    std::vector<std::string> outlines;
    for (const Entity root : world.query().with<Mortal>()) {
        outlines.push_back(outline(world, root));
    }
    CHECK(outlines == std::vector<std::string>(102, "1(2(3) 4 1(2(3) 4))"));
}

TEST_CASE("another thread's commit never comes between a parent and its children") {
    World world = make_world();
    const Prefab pair = numbered(world, 1).set(Mortal{}).add_child(numbered(world, 2));
    std::atomic<bool> is_done = false;
    JoiningThread stager([&] {
        for (int i = 0; i < 5000; ++i) {
            world.stage().instantiate(pair);
        }
        is_done = true;
    });
    std::size_t odd_commits = 0;
    for (bool is_last = false; !is_last;) {
        is_last = is_done;
        odd_commits += world.insert_all().size() % 2;
    }
    CHECK(odd_commits == 0);
    CHECK(weft::Hierarchy(world).subtrees(world.query().with<Mortal>().ids()).size() == 10'000);
}

TEST_CASE("an instantiation whose copy throws creates nothing") {
    World world = builder().with<Touchy>().build();
    const Prefab family =
        numbered(world, 1).add_child(numbered(world, 2)).add_child(Prefab(world).set(Touchy{}));
    Touchy::is_armed = true;
    CHECK_THROWS_AS(world.stage().instantiate(family), std::domain_error);
    {
        const weft::Batch batch = world.batch(1);
        CHECK_THROWS_AS(batch.instantiate(family), std::domain_error);
    }
    CHECK_THROWS_AS(weft::instantiate(world, family), std::domain_error);
    Touchy::is_armed = false;
    CHECK(world.insert_all().empty());
    CHECK(world.size() == 0);
}

TEST_CASE("the names in a prefab become the handles of each instance") {
    World world = builder()
                      .with<Points>()
                      .toggled<Frozen>()
                      .relation<MountedOn>({.exclusive = true, .acyclic = true})
                      .shake()
                      .build();
    const Entity flag = world.spawn(Speed{});
    const Prefab gun = Prefab(world, "gun")
                           .set(Points{Prefab::handle("barrel"), {Prefab::handle("tower"), flag}})
                           .link(Prefab::handle("tower"), MountedOn{Prefab::handle("gun")})
                           .set_child("barrel", numbered(world, 1).set(Frozen{}));
    const Prefab tower = Prefab(world, "tower")
                             .set(Points{Prefab::handle("right")})
                             .link<MountedOn>(flag)
                             .set_child("left", gun)
                             .set_child("right", gun);
    const Prefab fort = Prefab(tower).set_child("left", Prefab(gun).set(Number{2}));

    std::vector<Entity> roots{weft::instantiate(world, fort, Mortal{}),
                              world.stage().instantiate(fort)};
    world.iterate(
        [&](const Speed&, weft::Stage stage) { roots.push_back(stage.instantiate(fort)); });
    CHECK(world.insert_all().size() == 10);
    validate(world);
    const weft::Hierarchy tree(world);
    for (const Entity staged : roots) {
        const Entity root = world.resolve(staged);
        const std::vector<Entity> guns = tree.children(root);
        REQUIRE(guns.size() == 2);
        CHECK((world.has<Number>(guns[0]) && world.get<Points>(root).at == guns[1]));
        CHECK(weft::Relation<MountedOn>(world).linked(root, flag));
        for (const Entity own : guns) {
            CHECK(world.get<Points>(own).at == tree.children(own).at(0));
            CHECK(world.has<Frozen>(world.get<Points>(own).at));
            CHECK(world.get<Points>(own).others == std::vector{root, flag});
            CHECK(world.access([&](weft::Links<MountedOn> links) {
                return links.find(own, root)->by;
            }) == own);
        }
    }

    world.remove(flag);
    const Entity staged = world.stage().instantiate(tower, Points{roots[0]});
    const Entity at_once = weft::instantiate(world, tower, Points{roots[0]});
    world.insert_all();
    CHECK((world.get<Points>(staged).at == roots[0] && world.get<Points>(at_once).at == roots[0]));
    CHECK(weft::Relation<MountedOn>(world).size() == 10);
}

TEST_CASE("a name that means no entity, or several, is refused and creates nothing") {
    World world =
        builder().with<Points>().relation<MountedOn>({.exclusive = true, .acyclic = true}).build();
    const Prefab wheel(world, "wheel");
    const Prefab cart = Prefab(world).set(Points{Prefab::handle("wheel")});
    const Prefab wagon = Prefab(cart).add_child(wheel).add_child(wheel);
    check_error([&] { world.stage().instantiate(cart); }, {"none of its entities"});
    check_error([&] { weft::instantiate(world, wagon); }, {"several"});
    check_error(
        [&] { weft::instantiate(world, Prefab(wheel).link<MountedOn>(Prefab::handle("wheel"))); },
        {"cycle"});
    check_error(
        [&] {
            world.stage().instantiate(Prefab(cart).add_child(wheel),
                                      Points{Prefab::handle("wheel")});
        },
        {"copy of the Prefab"});
    check_error([&] { static_cast<void>(world.alive(Prefab::handle("wheel"))); },
                {"Prefab::handle"});
    CHECK((world.insert_all().empty() && world.size() == 0));
    world.insert(Points{Prefab::handle("wheel")});
    CHECK_THROWS_AS(world.insert_all(), weft::Error);
}

TEST_CASE("a prefab fits only its own world's types") {
    World world = make_world();
    World other = make_world();
    Prefab prefab(world);
    check_error([&] { prefab.set(Stranger{}); }, {"Stranger", "not registered"});
    check_error([&] { world.stage().instantiate(prefab, Stranger{}); },
                {"Stranger", "not registered"});
    check_error([&] { other.stage().instantiate(prefab); }, {"Prefab", "another world"});
    check_error([&] { prefab.add_child(Prefab(other)); }, {"Prefab", "another world"});
    const Prefab taken = std::move(prefab);
    // NOLINTNEXTLINE(bugprone-use-after-move)
    check_error([&] { world.stage().instantiate(prefab); }, {"Prefab", "moved from"});
    CHECK(world.insert_all().empty());
}

} // namespace test
