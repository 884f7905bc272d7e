#include "support/fixtures.hpp"

#include <weft/changes.hpp>
#include <weft/sim/events.hpp>
#include <weft/sim/reorder.hpp>

#include <algorithm>
#include <cmath>

namespace test {

TEST_CASE("reordering is a stable sort of each table, and handles and sets follow") {
    const int count = GENERATE(1, 50, 30'000);
    const std::int64_t spread = GENERATE(1, -1'000'000'007);
    const auto key = [=](int n) { return spread * (n * 7919 % 1013); };
    World world = make_world();
    const std::vector<Entity> plain = handles(populate(world, count));
    populate(world, count, Counted{3}, Frozen{});
    const IdSet thirds = where(world, [](int n) { return n % 3 == 0; });
    const std::vector<int> members = sorted(numbers(world, thirds));

    weft::reorder(world, [&](const Number& n) { return key(n.value); });

    std::vector<int> expected = sequence(count);
    std::ranges::stable_sort(expected, {}, key);
    CHECK(numbers(world, world.query().with<Frozen>().ids()) == expected);
    CHECK(numbers(world, world.select(plain)) == expected);
    CHECK(world.get<Number>(plain.back()).value == count - 1);
    CHECK(sorted(numbers(world, thirds)) == members);
    CHECK(Counted::living == count);
    validate(world);
}

TEST_CASE("floating-point keys sort as numbers, with NaN last") {
    World world = make_world();
    for (int n = 0; const float x : {NAN, 2.0F, 0.0F, -INFINITY, -0.0F, -1.5F, INFINITY}) {
        world.spawn(Number{n++}, Speed{x});
    }
    weft::reorder(world, [](const Speed& s) { return s.value; });
    CHECK(numbers(world) == std::vector{3, 5, 2, 4, 1, 6, 0});
}

TEST_CASE("reordering is no change, but takes changes along") {
    World world = builder().track<Number>().build();
    const std::vector<Entity> all = handles(populate(world, 5000));
    weft::Changes<Number> changes(world);
    CHECK(changes.take().size() == 5000);
    weft::reorder(world, [](const Number& n) { return -n.value; });
    CHECK(changes.take().empty());

    world.get<Number>(all[0]).value = 0;
    weft::reorder(world, [](const Number& n) { return n.value; });
    CHECK(changes.take().contains(all[0]));
}

TEST_CASE("a key that throws or misbehaves moves nothing") {
    World world = builder().resource<weft::Events<int>>().build();
    populate(world, 100);
    check_error(
        [&] { weft::reorder(world, [&](const Number&) { return world.remove(Entity{}); }); },
        {"remove", "of reorder"});
    check_error([&] { weft::reorder(world, [](weft::Sender<weft::Events<int>>) { return 0; }); },
                {"reorder", "Sender"});
    CHECK(numbers(world) == sequence(100));
}

} // namespace test
