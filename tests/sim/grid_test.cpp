#include "platform/filter_radius.hpp"
#include "support/fixtures.hpp"

#include <weft/bulk.hpp>
#include <weft/next.hpp>
#include <weft/sim/grid.hpp>
#include <weft/sim/rng.hpp>

#include <algorithm>
#include <cmath>
#include <map>

namespace test {

namespace {

template <std::size_t D, class Real>
struct Space {
    using Point = weft::Point<D, Real>;
    using Grid = weft::Grid<D, int, Real>;
    using Found = std::vector<std::tuple<Entity, int, Point>>;

    struct Place {
        Point at;
    };

    Space(const weft::Box<D, Real>& box, Real radius, const std::vector<Point>& all, int threads)
        : points(all), world(builder(threads).template with<Place>().shake().build()),
          grid(box, radius) {
        entities = handles(weft::spawn_n(world, all.size(), [&](std::size_t i) {
            return std::pair{Place{all[i]}, Number{int(i)}};
        }));
        build();
    }

    void build() {
        grid.build(world.query(), [](const Place& p, const Number& n) {
            return std::pair{p.at, n.value};
        });
    }

    [[nodiscard]] Found near(const Point& centre, Real radius, Entity skipped = {}) const {
        Found found;
        grid.for_each_near(centre, radius, skipped, [&](const typename Grid::Neighbour& n) {
            found.emplace_back(n.entity, n.value, n.offset);
        });
        return found;
    }

    [[nodiscard]] Found by_brute_force(const Point& centre, Real radius, Entity skipped) const {
        Found found;
        for (std::size_t i = 0; i < points.size(); ++i) {
            const Point offset = grid.box().offset(centre, points[i]);
            Real square = 0;
            for (const Real x : offset) {
                square += x * x;
            }
            if (square <= radius * radius && entities[i] != skipped) {
                found.emplace_back(entities[i], int(i), offset);
            }
        }
        return found;
    }

    std::vector<Point> points;
    World world;
    Grid grid;
    std::vector<Entity> entities;
};

/// Boxes of any size, shape and place; points outside them, in heaps, and on a lattice, where many
/// lie at just the radius.
template <std::size_t D, class Real>
void check_random_space(std::uint64_t seed) {
    weft::Rng rng(seed, D, sizeof(Real));
    const auto unit = static_cast<Real>(std::ldexp(1.0, rng.integer(-20, 20)));
    const Real far = rng.chance(0.3) ? 1000 : 0;
    weft::Box<D, Real> box;
    for (std::size_t axis = 0; axis < D; ++axis) {
        box.low[axis] = unit * (far + Real(rng.integer(-8, 8)));
        box.high[axis] = box.low[axis] + unit * Real(rng.chance(0.1) ? 5000 : rng.integer(7, 20));
        box.is_periodic[axis] = rng.chance(0.6);
    }
    const bool lattice = rng.chance(0.4);
    const auto somewhere = [&] {
        weft::Point<D, Real> point{};
        for (std::size_t axis = 0; axis < D; ++axis) {
            const Real x = rng.uniform<Real>(-3, 22) * Real(rng.chance(0.01) ? 100 : 1);
            point[axis] = box.low[axis] + unit * (lattice ? std::round(x) : x);
        }
        return point;
    };
    std::vector<weft::Point<D, Real>> points(rng.below(rng.chance(0.5) ? 3000 : 50));
    std::ranges::generate(points, somewhere);

    const Real usual = unit * Real(rng.integer(0, 3));
    const Space<D, Real> space(box, usual, points, thread_count());
    const Space<D, Real> serial(box, usual, points, 1);
    for (std::size_t i = 0; i < 25; ++i) {
        const bool own = i < points.size() && i % 2 == 0;
        const auto centre = own ? points[i] : somewhere();
        const Entity skipped = own ? space.entities[i] : Entity{};
        const Real radius =
            unit * (i % 3 == 0 ? rng.uniform(Real(0), Real(3.49)) : Real(rng.integer(0, 3)));
        auto found = space.near(centre, radius, skipped);
        const bool same_order = found == serial.near(centre, radius, skipped);
        std::ranges::sort(found);
        CAPTURE(seed, D, sizeof(Real), i);
        REQUIRE((same_order && found == space.by_brute_force(centre, radius, skipped)));
    }
}

using Plane = Space<2, float>;

} // namespace

TEST_CASE("a grid finds what a search through all finds, in one order on any thread count") {
    for (std::uint64_t seed = 0; seed < 25; ++seed) {
        check_random_space<2, float>(seed);
        check_random_space<2, double>(seed);
        check_random_space<3, float>(seed);
        check_random_space<3, double>(seed);
    }
}

TEST_CASE("a search can take in everything, and reaches across a corner") {
    std::vector<Plane::Point> points;
    for (int i = 0; i < 10'000; ++i) {
        points.push_back({float(i % 100), std::floor(float(i) / 100)});
    }
    CHECK(Plane(weft::Box<2>::bounded({0, 0}, {100, 100}), 1, points, thread_count())
              .near({-1e6F, 5}, 1e30F)
              .size() == 10'000);

    const auto square = weft::Box<2>::bounded({0, 0}, {100, 100});
    CHECK(Plane::Grid(square, 1).cell_of({50, 50}) ==
          Plane(square, 1, points, 1).grid.cell_of({50, 50}));

    const Plane torus(weft::Box<2>::periodic({0, 0}, {100, 100}), 1, {{99.5F, 99}}, thread_count());
    CHECK(torus.near({0, 0.5F}, 2) == Plane::Found{{torus.entities[0], 0, {-0.5F, -1.5F}}});
    CHECK(torus.grid.box().wrap({-1e-9F, 250}) == Plane::Point{0, 50});
}

TEST_CASE("a grid refuses what it cannot do, and keeps its contents") {
    const auto box = weft::Box<2>::periodic({0, 0}, {10, 20});
    Plane plane(box, 1, {{1, 1}, {2, 2}}, thread_count());
    const float bad = GENERATE(NAN, INFINITY);

    check_error([&] { Plane::Grid(box, 5); }, {"radius of 5", "side 10"});
    check_error([&] { Plane::Grid(box, bad); }, {"finite radius"});
    check_error(
        [&] {
            Plane::Grid(weft::Box<2>::bounded({0, 0}, {1, 0}), 1);
        },
        {"(0, 0) to (1, 0)"});
    check_error([&] { Plane::Grid(weft::Box<2>::bounded({0, 0}, {1, bad}), 1); }, {"finite box"});
    check_error([&] { static_cast<void>(plane.near({1, 1}, 6)); }, {"radius of 6", "periodic"});
    check_error([&] { static_cast<void>(plane.near({1, 1}, -1)); }, {"not -1"});
    check_error([&] { static_cast<void>(plane.near({bad, 1}, 1)); }, {"cannot search around"});

    plane.world.get<Plane::Place>(plane.entities[1]).at = {3, bad};
    check_error([&] { plane.build(); }, {"entity 1v1", "(3, "});
    CHECK(plane.near({2, 2}, 0).size() == 1);
}

TEST_CASE("a grid refuses a search until it is built, even of nobody") {
    weft::Grid<2> grid(weft::Box<2>::bounded({0, 0}, {9, 9}), 1,
                       [](const std::monostate& /*value*/) { return 0.5F; });
    const auto ignore = [](const auto& /*neighbour*/) {};
    check_error([&] { grid.for_each_near({1, 1}, 1, ignore); }, {"never built"});
    check_error([&] { grid.for_each_touching({}, {1, 1}, 1, ignore); }, {"never built"});
    check_error([&] { static_cast<void>(grid.nearest({1, 1})); }, {"never built"});
    check_error([&] { static_cast<void>(grid.k_nearest({1, 1}, 2)); }, {"never built"});
    CHECK(grid.size() == 0);
    World world = builder(1).build();
    grid.build(world.query(), [](const Number& /*number*/) { return weft::Point<2>{}; });
    CHECK_FALSE(grid.nearest({1, 1}));
}

// Without AVX2 the two are one function, so each is held to exact arithmetic, not to the other.
TEST_CASE("each sift finds all within the radius and little beyond, at rounding edges too") {
    using namespace weft::detail;
    const auto sifter = GENERATE(&filter_radius<2>, &filter_radius_portably<2>);
    constexpr std::uint32_t count = 203;
    const std::array<IndexRange, 4> runs{{{0, 0}, {0, 9}, {9, 12}, {12, count}}};
    std::size_t lost_without_margin = 0;
    for (std::uint64_t trial = 0; trial < 50; ++trial) {
        weft::Rng rng(1, trial, 0);
        const std::array centre{rng.uniform(-1.0F, 2.0F), rng.uniform(0.0F, 1.0F)};
        const float radius = rng.uniform(1e-3F, 0.5F);
        std::vector<float> xs(count + filter_margin);
        std::vector<float> ys(count + filter_margin);
        for (std::size_t i = 0; i < count;
             ++i) { // Most lie on the circle, as nearly as floats can.
            const double distance = i % 4 == 0 ? rng.uniform(0.0, 2.0 * radius) : radius;
            const double angle = rng.uniform(0.0, 7.0);
            xs[i] = float(centre[0] + distance * std::cos(angle));
            ys[i] = float(centre[1] + distance * std::sin(angle));
        }
        const auto found_within = [&](float reach) {
            std::vector<std::uint32_t> found(count + filter_margin);
            const RadiusFilter<2> task{{xs.data(), ys.data()}, centre, reach * reach};
            found.resize(std::size_t(sifter(task, runs, found.data()) - found.data()));
            return found;
        };
        const std::vector<std::uint32_t> found = found_within(with_rounding_margin(radius));
        const std::vector<std::uint32_t> bare = found_within(radius);
        REQUIRE(std::ranges::is_sorted(found));
        for (std::uint32_t i = 0; i < count; ++i) {
            const double distance =
                std::hypot(double{xs[i]} - centre[0], double{ys[i]} - centre[1]);
            const bool is_found = std::ranges::binary_search(found, i);
            CAPTURE(trial, i, distance, radius);
            REQUIRE((is_found ? distance < radius + 1e-5 : distance > radius));
            lost_without_margin +=
                distance <= radius && !std::ranges::binary_search(bare, i) ? 1U : 0U;
        }
    }
    CHECK(lost_without_margin > 0);
}

namespace {

/// On a lattice whose spacing is the radius, every pair is at a rounding edge.
template <class Real>
void check_periodic_lattice(int side, Real spacing, Real low) {
    using Lattice = Space<2, Real>;
    std::vector<typename Lattice::Point> points;
    for (int i = 0; i < side * side; ++i) {
        const int row = i / side;
        points.push_back({low + (Real(i % side) + Real(0.5)) * spacing,
                          low + (Real(row) + Real(0.5)) * spacing});
    }
    const Real high = low + Real(side) * spacing;
    const Lattice space(weft::Box<2, Real>::periodic({low, low}, {high, high}), spacing, points, 1);
    std::map<std::pair<int, int>, typename Lattice::Point> offsets;
    for (std::size_t a = 0; a < points.size(); ++a) {
        typename Lattice::Found found = space.near(points[a], spacing, space.entities[a]);
        std::ranges::sort(found);
        REQUIRE((found == space.by_brute_force(points[a], spacing, space.entities[a])));
        for (const auto& [entity, b, offset] : found) {
            offsets[{int(a), b}] = offset;
        }
    }
    for (const auto& [pair, offset] : offsets) {
        const auto back = offsets.find({pair.second, pair.first});
        REQUIRE((back != offsets.end() && back->second == std::array{-offset[0], -offset[1]}));
    }
}

} // namespace

TEST_CASE(
    "across a periodic edge, two entities find each other at opposite offsets, or neither does") {
    const int side = GENERATE(3, 4, 7, 12);
    const double spacing = GENERATE(0.1, 0.3, 1.1, 4.05);
    const double low = GENERATE(0.0, -3.7, 5000.0);
    CAPTURE(side, spacing, low);
    check_periodic_lattice<float>(side, float(spacing), float(low));
    check_periodic_lattice<double>(side, spacing, low);
}

TEST_CASE("a visitor can end a search") {
    World world = make_world();
    populate(world, 10);
    weft::Grid<2> grid({{0, 0}, {10, 10}}, 20);
    grid.build(world.query(), [](const Number& n) { return weft::Point<2>{float(n.value), 1}; });
    int visits = 0;
    const auto third = [&](const auto&) {
        return ++visits % 3 == 0 ? weft::Next::stop : weft::Next::go_on;
    };
    grid.for_each_near({5, 1}, 20, third);
    CHECK(visits == 3);
    grid.for_each_neighbour(Entity{}, {5, 1}, third);
    CHECK(visits == 6);
}

} // namespace test
