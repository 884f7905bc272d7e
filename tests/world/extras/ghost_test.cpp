#include "support/fixtures.hpp"

#include <weft/bulk.hpp>
#include <weft/changes.hpp>
#include <weft/ghost.hpp>
#include <weft/hierarchy.hpp>
#include <weft/schedule.hpp>
#include <weft/sim.hpp>

using namespace test;

TEST_CASE("ghosts are left out unless asked for, and are read-only") {
    using weft::Ghost;
    World world = builder().with<Ghost>().track<Number>().build();
    world.spawn(Number{1});
    const Entity ghost = world.spawn(Number{10}, Ghost{});
    const auto sum = [](const weft::Query& query) {
        return query.reduce(
            0, [](const Number& n) { return n.value; }, std::plus{});
    };

    CHECK(sum(world.query()) == 1);
    CHECK(sum(world.query().with_ghosts()) == 11);
    CHECK(sum(world.query().with<Ghost>()) == 10);
    CHECK(world.query().count() == 1);
    CHECK(world.query().with_ghosts().ids().size() == 2);
    CHECK(world.iterate([](const Ghost&) { return true; }) == world.select({ghost}));

    CHECK(weft::Changes<Number>(world).take() == world.query().ids());

    weft::Grid<2> grid(weft::Box<2>::bounded({0, 0}, {1, 1}), 1);
    grid.build(world.query(), [] { return weft::Point<2>{}; });
    CHECK(grid.size() == 2);
    grid.build(world.query().without<Ghost>(), [] { return weft::Point<2>{}; });
    CHECK(grid.size() == 1);

    const auto add_one = [](Number& n) { ++n.value; };
    weft::Schedule frame(world);
    frame.system("write", add_one);
    int seen = 0;
    frame.system("read", [&](const Number& n) { seen += n.value; }).with_ghosts().serial();
    frame.run(1);
    CHECK(seen == 12);
    world.iterate(add_one);
    world.iterate_ids(world.select({ghost}), add_one);
    weft::Hierarchy(world).propagate(add_one);
    weft::reorder(world, [](Number& n) { return ++n.value; });
    world.access([&](weft::View<Number> view) { view.each(add_one); });
    CHECK(sum(world.query()) == 6);

    check_error([&] { world.query().with_ghosts().each(add_one); }, {"Number", "read-only"});
    check_error([&] { world.get<Number>(ghost).value = 0; }, {"Number", "it is a ghost"});
    check_error(
        [&] { world.access([&](weft::View<Number> v) { v.get<Number>(ghost).value = 0; }); },
        {"it is a ghost"});
    check_error([&] { world.attach(ghost, Number{0}); }, {"Number", "a ghost"});
    check_error([&] { world.attach(world.select({ghost}), Mortal{}); }, {"Mortal", "a ghost"});
    check_error([&] { world.detach<Ghost>(ghost); }, {"a ghost"});
    world.stage().attach(ghost, Number{0});
    world.stage().detach<Ghost>(ghost);
    check_error([&] { world.insert_all(); }, {"commit has finished", "ghost"});
    CHECK(world.has<Ghost>(ghost));
    frame.system("haunt", add_one).with<Ghost>();
    check_error([&] { frame.run(1); }, {"read-only"});
    CHECK(world.get<const Number>(ghost).value == 10);
    CHECK(world.access([&](weft::View<const Number> v) { return v.get<Number>(ghost).value; }) ==
          10);
}

TEST_CASE("no hook runs for a ghost, however it is made") {
    using weft::Ghost;
    int calls = 0;
    World world = builder().with<Ghost>().on_add<Number>([&] { ++calls; }).build();
    const Entity ghost = world.spawn(Number{}, Ghost{});
    weft::clone(world, ghost, 3);
    weft::spawn_n(world, 3, [](std::size_t) { return std::pair{Number{}, Ghost{}}; });
    populate(world, 3, Ghost{});
    CHECK(calls == 0);
    world.spawn(Number{});
    CHECK(calls == 1);
}
