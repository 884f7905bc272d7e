#include "support/catch.hpp"

#include <weft/io.hpp>
#include <weft/sim.hpp>
#include <weft/weft.hpp>

#include <map>
#include <set>

namespace spaces_test {

using weft::Edges;
using weft::Entity;

/// Plays random births, deaths, moves and restores, and compares each search with one through all
/// the agents' components. `is_near(from, to, radius)` is the plain rule.
template <class Space, class Draw, class IsNear>
void compare_with_plain_search(const Space& empty, Draw draw, IsNear is_near) {
    using Place = typename Space::Place;
    weft::World world = weft::Builder().resource(empty, "space").build();
    weft::Rng rng(1, 0, 0);
    weft::Snapshot past = weft::snapshot(world);
    for (int turn = 0; turn < 400; ++turn) {
        const weft::IdSet some = world.query().sample(3, rng);
        switch (rng.below(12)) {
        case 0: world.remove(some); break;
        case 1: world.template detach<Place>(some); break;
        case 2: world.attach(some, Place(draw(rng))); break;
        case 3: past = weft::snapshot(world); break;
        case 4: weft::restore(world, past); break;
        case 5: weft::merge(world, weft::pack(world, some)); break;
        case 6:
            world.query().shuffled().each(
                [&](Place& place, weft::Res<Space> space) { space->move(place, draw(rng)); });
            break;
        default:
            world.spawn(Place(draw(rng)));
            world.insert(Place(draw(rng)));
            world.insert_all();
        }
        const int radius = rng.integer(0, 9);
        std::map<Entity, decltype(draw(rng))> all;
        world.query().serial().each([&](Entity e, const Place& place) { all[e] = *place; });
        std::size_t wrong = 0;
        world.query().serial().each(
            [&](Entity self, const Place& place, weft::Res<const Space> space) {
                std::multiset<Entity> found;
                std::multiset<Entity> expected;
                space->neighbours(place, static_cast<std::uint8_t>(radius),
                                  [&](Entity other, auto... /*offset*/) { found.insert(other); });
                for (const auto& [other, where] : all) {
                    if (other != self && is_near(*place, where, radius)) {
                        expected.insert(other);
                    }
                }
                wrong += found != expected ? 1U : 0U;
            });
        REQUIRE(wrong == 0);
    }
    CHECK(world.size() > 20);
}

TEST_CASE("a CellSpace finds what a plain search does") {
    for (const Edges along_x : {Edges::periodic, Edges::closed}) {
        using Space = weft::CellSpace<2>;
        compare_with_plain_search(
            Space({11, 14}, {along_x, Edges::closed}),
            [](weft::Rng& rng) { return Space::Cell(rng.below(11), rng.below(14)); },
            [&](Space::Cell a, Space::Cell b, int radius) {
                const std::int64_t across = std::abs(a.x - b.x);
                return std::abs(a.y - b.y) <= radius &&
                       (across <= radius || (along_x == Edges::periodic && 11 - across <= radius));
            });
    }
}

TEST_CASE("a PointSpace finds what a plain search does") {
    using Space = weft::PointSpace<3, double>;
    const weft::Box<3, double> box{{-5, 0, 2}, {25, 7, 20}, {true, true, false}};
    compare_with_plain_search(
        Space(box, 3),
        // Whole numbers lie on the edges of bins, and just at the radius.
        [](weft::Rng& rng) {
            return Space::Point{double(rng.integer(-40, 40)), double(rng.integer(0, 7)),
                                double(rng.integer(-3, 25))};
        },
        [&](Space::Point a, Space::Point b, int radius) {
            const Space::Point to = box.offset(a, b);
            return to[0] * to[0] + to[1] * to[1] + to[2] * to[2] <= radius * radius;
        });
}

TEST_CASE("random cells are equally likely, and a bad move changes nothing") {
    using Space = weft::CellSpace<2>;
    weft::World world = weft::Builder().resource(Space({4, 3})).build();
    const Space& space = world.resource<const Space>();
    weft::Rng rng(2, 0, 0);
    const auto check_even = [](std::size_t cells, auto draw) {
        std::map<std::int64_t, int> counts;
        for (std::size_t i = 0; i < 1000 * cells; ++i) {
            const Space::Cell cell = draw();
            ++counts[cell.x + 4 * cell.y];
        }
        CHECK(counts.size() == cells);
        CHECK(std::ranges::all_of(counts,
                                  [](auto entry) { return std::abs(entry.second - 1000) < 130; }));
    };
    check_even(8, [&] { return space.random_step({1, 1}, rng); });
    check_even(3, [&] { return space.random_step({3, 2}, rng); });
    for (int i = 0; i < 10; ++i) {
        world.spawn(Space::Place(space.random_empty(rng)));
    }
    check_even(2, [&] { return space.random_empty(rng); });
    world.spawn(Space::Place(space.random_empty(rng)));
    const Entity last = world.spawn(Space::Place(space.random_empty(rng)));
    CHECK_THROWS_AS(space.random_empty(rng), weft::Error);

    const std::uint64_t before = weft::hash(world);
    Space::Place& place = world.get<Space::Place>(last);
    Space::Place stranger(*place);
    CHECK_THROWS_AS(world.resource<Space>().move(place, {4, 0}), weft::Error);
    CHECK_THROWS_AS(world.resource<Space>().move(stranger, {0, 0}), weft::Error);
    CHECK(weft::hash(world) == before);
    CHECK(world.resource<Space>().remove(last, *place));
    CHECK(space.at(*place).empty());
}

TEST_CASE("a weighted sample draws in proportion, and never what weighs nothing") {
    weft::World world = weft::Builder().with<int>().build();
    weft::spawn_n(world, 4, [](std::size_t i) { return static_cast<int>(i); });
    weft::Rng rng(3, 0, 0);
    const auto weight = [](const int& own) { return own; };
    std::array<int, 4> counts{};
    for (int i = 0; i < 6000; ++i) {
        ++counts.at(static_cast<std::size_t>(
            world.get<int>(*world.query().sample(1, rng, weight).begin())));
    }
    CHECK(counts[0] == 0);
    CHECK((std::abs(counts[1] - 1000) < 120 && std::abs(counts[2] - 2000) < 150));
    CHECK(world.query().sample(9, rng, weight).size() == 3);
    CHECK_THROWS_AS(world.query().sample(1, rng, [](const int& own) { return own - 1; }),
                    weft::Error);
}

TEST_CASE("try_sweep gives the results of the runs that did not fail") {
    const auto outcomes = weft::try_sweep({1, 0, 4}, {8}, [](int parts, std::uint64_t whole) {
        return parts > 0 ? static_cast<int>(whole) / parts : throw std::domain_error("no parts");
    });
    REQUIRE(outcomes.size() == 3);
    CHECK((outcomes[0].result == 8 && !outcomes[1].result && outcomes[2].result == 2));
    CHECK(outcomes[1].error == "no parts");
}

} // namespace spaces_test
