#include "sim/sift.hpp"
#include "support/fixtures.hpp"

#include <weft/bulk.hpp>
#include <weft/sim/grid.hpp>
#include <weft/sim/rng.hpp>

#include <algorithm>
#include <cmath>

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

TEST_CASE("every processor's sift agrees with the portable one") {
    using namespace weft::detail;
    std::vector<float> line(100 + sift_margin);
    std::ranges::generate(line, [n = 0]() mutable { return float(n++ * 7 % 11); });
    const SiftTask<2> task{{line.data(), line.data()}, {3, 4}, 20.5F};
    const std::array<PlaceRun, 4> runs{{{0, 0}, {1, 9}, {20, 23}, {40, 100}}};
    std::vector<std::uint32_t> fast(line.size());
    std::vector<std::uint32_t> portable(line.size());
    fast.resize(std::size_t(sift(task, runs, fast.data()) - fast.data()));
    portable.resize(std::size_t(sift_portably(task, runs, portable.data()) - portable.data()));
    CHECK(fast == portable);
    CHECK(fast.size() > 30);
}

} // namespace test
