#include "mpi/support.hpp"

#include <weft/sim/grid.hpp>

#include <weft/sim/rng.hpp>

using namespace test;

namespace {

using Regions = weft::mpi::Decomposition<3, double>;
using Space3 = weft::Box<3, double>;

/// Along every axis, by the shortest way.
bool within_width(const Space3& whole, const Space3& region, Regions::Point point, double width) {
    Regions::Point centre{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        centre[axis] = region.low[axis] + region.side(axis) / 2;
    }
    const Regions::Point offset = whole.offset(centre, point);
    return std::ranges::all_of(std::array{0U, 1U, 2U}, [&](std::size_t axis) {
        return std::abs(offset[axis]) <= region.side(axis) / 2 + width;
    });
}

} // namespace

TEST_CASE("a decomposition has the least border") {
    const Space3 cube = Space3::bounded({}, {1, 1, 1});
    CHECK(Regions(cube, 1).parts() == Regions::Parts{1, 1, 1});
    CHECK(Regions(cube, 8).parts() == Regions::Parts{2, 2, 2});
    CHECK(Regions(cube, 7).parts() == Regions::Parts{1, 1, 7});
    CHECK(Regions(Space3::periodic({}, {9, 1, 1}), 6).parts() == Regions::Parts{6, 1, 1});
    CHECK(weft::mpi::Decomposition<2>(weft::Box<2>::periodic({}, {3, 4}), 12).parts() ==
          std::array{3, 4});
}

TEST_CASE("it finds the regions near a place, each once") {
    const Space3 box{{-3, 0, 10}, {9, 2, 15}, {GENERATE(true, false), true, GENERATE(true, false)}};
    const Regions regions(box, Regions::Parts{5, 2, 3});
    const double width = GENERATE(0.0, 0.3, 3.0, 100.0);
    std::size_t wrong = 0;
    for (std::uint64_t i = 0; i < 300; ++i) {
        weft::Rng rng(1, 0, i);
        const Regions::Point point{rng.uniform(-3, 9), rng.uniform(-20, 20), rng.uniform(10, 15)};
        const Regions::Near near = regions.ranks_near(point, width);
        wrong += sorted({near.begin(), near.end()}) != sequence(30, [&](int rank) {
                     return within_width(box, regions.region(rank), point, width);
                 });
        wrong += !within_width(box, regions.region(regions.rank_of(point)), point, 0);
    }
    CHECK(wrong == 0);
}

TEST_CASE("each place lies in the region of its rank") {
    const int parts = GENERATE(2, 3, 7);
    const weft::mpi::Decomposition<2> regions(weft::Box<2>::bounded({0, 0}, {98, 10}), {parts, 1});
    for (int column = 0; column < 98; ++column) {
        const auto x = static_cast<float>(column);
        const weft::Box<2> own = regions.region(regions.rank_of({x, 5}));
        CHECK((own.low[0] <= x && x < own.high[0]));
    }
}

TEST_CASE("a rank's grid finds all neighbours on a lattice, and refuses to look past its ghosts") {
    using Place = weft::Point<2>;
    constexpr int side = 32;
    const weft::mpi::Decomposition<2> regions(weft::Box<2>::periodic({0, 0}, {side, side}), 4);
    int found = 0;
    for (int rank = 0; rank < 4; ++rank) {
        World world = weft::Builder().with<Place>().build();
        for (int i = 0; i < side * side; ++i) {
            const Place place{float(i % side), float(i >> 5)};
            if (std::ranges::count(regions.ranks_near(place, 1), rank) > 0) {
                world.spawn(place);
            }
        }
        weft::Grid<2> grid(regions.grid_box(rank, 1), 1);
        grid.build(world.query(), [](const Place& place) { return place; });
        world.query().serial().each([&](Entity e, const Place& place) {
            if (regions.rank_of(place) == rank) {
                grid.for_each_neighbour(e, place, [&](const auto&) { ++found; });
            }
        });
        check_error([&] { grid.for_each_near(regions.region(rank).low, 2, [](const auto&) {}); },
                    {"ghosts"});
    }
    CHECK(found == 4 * side * side);
}

TEST_CASE("balancing evens out a lopsided crowd, and the regions still fit together") {
    Ranks ranks(MPI_COMM_WORLD);
    const Space3 box{{-3, 0, 10}, {9, 2, 15}, {true, false, GENERATE(true, false)}};
    const bool is_diagonal = GENERATE(false, true);
    World world =
        weft::mpi::builder().with<Regions::Point>("place").resource<Regions>("regions").build();
    for (std::uint64_t i = 0; ranks.rank() == last_rank(ranks) && i < 2400; ++i) {
        weft::Rng rng(1, 0, i);
        const double along = rng.uniform() * rng.uniform();
        world.spawn(is_diagonal ? Regions::Point{12 * along + 9, 2 * along, 10 + along}
                                : Regions::Point{rng.uniform(0, 0.1), along, rng.uniform(14, 15)});
    }
    const auto place = [](const Regions::Point& point) { return point; };
    const Regions regions =
        Regions(box, Regions::Parts{5, 2, 3}).balanced(ranks, world.query(), place);
    CHECK(std::ranges::count(ranks.gather(regions), regions) == ranks.size());

    std::vector<int> loads(30);
    std::size_t wrong = 0;
    for (const Regions::Point& point : world.query().collect(place)) {
        ++loads.at(std::size_t(regions.rank_of(point)));
        const Regions::Near near = regions.ranks_near(point, 0.3);
        wrong += sorted({near.begin(), near.end()}) != sequence(30, [&](int rank) {
                     return within_width(box, regions.region(rank), point, 0.3);
                 });
    }
    CHECK(wrong == 0);
    CHECK(loads == std::vector(30, world.size() > 0 ? 80 : 0));

    const weft::Snapshot before = (world.resource<Regions>() = regions, weft::snapshot(world));
    world.resource<Regions>() = {};
    weft::restore(world, before);
    CHECK(world.resource<Regions>() == regions);
}

TEST_CASE("balancing keeps equal places together, and refuses what it cannot place") {
    Ranks ranks(MPI_COMM_WORLD);
    using Plane = weft::mpi::Decomposition<2>;
    World world = weft::mpi::builder().with<Plane::Point>("place").build();
    const Plane equal(weft::Box<2>::bounded({0, 0}, {100, 1}), {3, 1});
    const auto balance = [&](const Plane& regions) {
        return regions.balanced(ranks, world.query(), [](const Plane::Point& p) { return p; });
    };
    CHECK(balance(equal) == equal);
    for (const float x : {0.F, 0.F, 0.F, 1.F, 2.F, 2.F, 3.F, 500.F}) {
        world.spawn(Plane::Point{x, 0});
    }
    const Plane regions = balance(equal);
    CHECK(world.query().collect([&](const Plane::Point& p) { return regions.rank_of(p); }) ==
          std::vector{0, 0, 0, 1, 1, 1, 2, 2});

    if (ranks.size() > 1) {
        check_error([&] { static_cast<void>(balance(ranks.rank() == 0 ? equal : regions)); },
                    {"Decomposition"});
    }
    world.spawn(Plane::Point{ranks.rank() == 0 ? std::nanf("") : 0, 0});
    check_error([&] { static_cast<void>(balance(equal)); }, {"on rank 0", "finite place"});
    check_error([] { static_cast<void>(Plane().rank_of({})); }, {"no regions"});
}

TEST_CASE("its edges, and what it refuses") {
    const Regions bounded(Space3::bounded({}, {4, 1, 1}), 4);
    const Regions periodic(Space3::periodic({}, {4, 1, 1}), 4);
    CHECK(bounded.rank_of({1, 0, 0}) == 1);
    CHECK(bounded.rank_of({-1e300, 0, 0}) == 0);
    CHECK(bounded.rank_of({4, 0, 0}) == 3);
    CHECK(periodic.rank_of({4, 0, 0}) == 0);
    CHECK(periodic.rank_of({-0.5, 0, 0}) == 3);

    check_error(
        [&] {
            static_cast<void>(bounded.rank_of({0, std::nan(""), 0}));
        },
        {"finite place"});
    check_error([&] { static_cast<void>(bounded.ranks_near({}, -1)); }, {"width"});
    check_error([&] { static_cast<void>(bounded.region(4)); }, {"no rank 4"});
    check_error([&] { Regions(bounded.box(), 0); }, {"at least one rank"});
    check_error([&] { Regions(bounded.box(), Regions::Parts{1, 0, 1}); }, {"0 parts along axis 1"});
    check_error([&] { Regions(Space3{}, 2); }, {"finite box"});
}
