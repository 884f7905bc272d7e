#include "support/fixtures.hpp"
#include "support/internals.hpp"

#include <weft/hierarchy.hpp>
#include <weft/schedule.hpp>
#include <weft/sim/reorder.hpp>

#include <algorithm>
#include <random>

namespace test {

using weft::Hierarchy;

namespace {

/// Sets each Health to the entity's depth.
void measure_depths(const Hierarchy& tree) {
    tree.propagate(
        [](Health& h, weft::Parent<Health> parent) { h.now = parent ? parent->now + 1 : 0; });
}

} // namespace

TEST_CASE("propagate keeps its order until links or matching rows change") {
    World world = make_world();
    const Hierarchy tree(world);
    const std::vector<Entity> e = handles(populate(world, 4, Health{}));
    tree.set_parent(e[0], e[1]);
    tree.set_parent(e[1], e[2]);
    weft::detail::Core& core = weft::detail::Core::of(world);
    const auto order = [&] {
        const IdSet matches = world.query().with<Health>().ids();
        return core.level_cache.levels_of(core.workers, core.storage(),
                                          weft::detail::SetState::of(matches)->rows());
    };
    const auto depths = [&] {
        world.iterate([](Health& h) { h.now = -9; });
        measure_depths(tree);
        return world.query()
            .sorted_by([](const Number& n) { return n.value; })
            .collect([](const Health& h) { return h.now; });
    };
    CHECK(depths() == std::vector{2, 1, 0, 0});
    const auto first = order();
    world.remove(world.spawn(Speed{}));
    CHECK(depths() == std::vector{2, 1, 0, 0});
    CHECK(order() == first);

    weft::reorder(world,
                  [](const Number& n) { return -n.value; }); // The same rows, with others in them.
    CHECK(depths() == std::vector{2, 1, 0, 0});
    tree.set_parent(e[2], e[3]);
    CHECK(depths() == std::vector{3, 2, 1, 0});
    world.detach<Health>(e[3]);
    CHECK(depths() == std::vector{2, 1, 0});
    world.remove(e[1]);
    CHECK(depths() == std::vector{0, 0});
}

TEST_CASE("a step removes subtrees") {
    World world = make_world();
    const std::vector<Entity> e = handles(populate(world, 5));
    Hierarchy(world).set_parent(e[2], e[1]);
    Hierarchy(world).set_parent(e[4], e[2]);
    Hierarchy(world).set_parent(e[1], e[0]);
    weft::Schedule frame(world);
    frame.remove_subtrees(
        frame.system("one", [](const Number& n) { return n.value == 1; }).capture());
    frame.run(1);
    CHECK(sorted(numbers(world)) == std::vector{0, 3});
}

TEST_CASE("children are linked, moved and orphaned") {
    World world = make_world();
    const Hierarchy tree(world);
    const std::vector<Entity> e = handles(populate(world, 5));
    for (const std::size_t i : {3U, 1U, 2U}) {
        tree.set_parent(e[i], e[0]);
    }
    tree.set_parent(e[4], e[1]);
    CHECK(tree.children(e[0]) == std::vector{e[3], e[1], e[2]});
    CHECK(numbers(world, tree.subtrees(world.select({e[1]}))) == std::vector{1, 4});

    tree.set_parent(e[3], e[4]);
    tree.set_parent(e[2], {});
    CHECK(tree.children(e[0]) == std::vector{e[1]});
    CHECK(tree.parent(e[3]) == e[4]);

    world.remove(e[1]);
    const Entity heir = world.spawn();
    CHECK(tree.children(e[0]).empty());
    CHECK(tree.parent(e[4]) == Entity{});
    CHECK(tree.children(heir).empty());
    check_error([&] { tree.set_parent(e[1], e[0]); }, {"entity 1v1", "child is dead"});
    check_error([&] { tree.set_parent(e[0], e[1]); }, {"entity 1v1", "parent is dead"});
    check_error([&] { tree.set_parent(e[4], e[3]); }, {"cycle"});
    check_error([&] { tree.set_parent(e[0], e[0]); }, {"cycle"});
    validate(world);
}

TEST_CASE("workers stage links; one that would close a cycle is an error after the commit") {
    World world = make_world();
    const Hierarchy tree(world);
    populate(world, 20'000, Health{});
    world.iterate([](Entity root, const Number& n, weft::Stage stage) {
        const Entity child = stage.insert(n, Health{}, Mortal{});
        const Entity grandchild = stage.insert(n, Health{}, Frozen{});
        stage.set_parent(grandchild, child);
        stage.set_parent(child, root);
        stage.set_parent(root, grandchild);
    });
    check_error([&] { world.insert_all(); }, {"commit has finished", "cycle"});
    validate(world);
    measure_depths(tree);
    const IdSet right =
        world.iterate([](const Health& h, const Mortal* child, const Frozen* grandchild) {
            return h.now == (child != nullptr ? 1 : grandchild != nullptr ? 2 : 0);
        });
    CHECK(right.size() == 60'000);
    CHECK(tree.remove_subtrees(world.query().with<Mortal>().ids()) == 40'000);
    validate(world);
}

TEST_CASE("a chain 100,000 deep works, linked in any order") {
    constexpr std::size_t count = 100'000;
    World world = make_world();
    const Hierarchy tree(world);
    const IdSet all = populate(world, count, Health{});
    const std::vector<Entity> e = handles(all);
    std::vector<int> order = sequence(count - 1);
    const int way = GENERATE(0, 1, 2);
    if (way == 1) {
        std::reverse(order.begin(), order.end());
    }
    if (way == 2) {
        std::shuffle(order.begin(), order.end(), std::mt19937(1));
    }
    for (const int i : order) { // Parents come after their children in storage.
        tree.set_parent(e[std::size_t(i)], e[std::size_t(i) + 1]);
    }
    check_error([&] { tree.set_parent(e.back(), e.front()); }, {"cycle"});
    measure_depths(tree);
    CHECK(world.iterate([](const Number& n, const Health& h) {
        return n.value + h.now == count - 1;
    }) == all);
    CHECK(tree.subtrees(all) == all);
    CHECK(tree.remove_subtrees(world.select({e[count - 2]})) == count - 1);
    validate(world);
}

TEST_CASE("a parent of 100,000 children works, and what they stage is in order") {
    World world = make_world();
    const Hierarchy tree(world);
    const IdSet children = populate(world, 100'000, Health{});
    const Entity parent = world.spawn(Health{}, Number{-1});
    for (const Entity child : children) {
        tree.set_parent(child, parent);
    }
    CHECK((tree.children(parent) == handles(children)));
    measure_depths(tree);
    CHECK(world.iterate([](const Health& h) { return h.now == 1; }) == children);
    tree.propagate([&](const Number& n) { world.insert(Number{n.value + 1}); });
    CHECK((numbers(world, world.insert_all()) == sequence(100'001)));
    CHECK(tree.remove_subtrees(world.select({parent})) == 100'001);
    validate(world);
}

} // namespace test
