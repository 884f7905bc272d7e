#include "support/fixtures.hpp"

#include <weft/bulk.hpp>
#include <weft/next.hpp>
#include <weft/sim/grid.hpp>
#include <weft/sim/rng.hpp>

namespace test {

namespace {

/// Balls at random places, some outside the box. Whole coordinates make many ties.
template <std::size_t D, class Real>
struct Balls {
    using Point = weft::Point<D, Real>;
    struct Ball {
        Point at;
        Real radius;
    };
    using Grid = weft::Grid<D, Ball, Real>;
    using Found = std::vector<std::tuple<Real, Entity, Point>>;

    Balls(const weft::Box<D, Real>& box, std::size_t count, bool whole)
        : grid(box, 2, [](const Ball& ball) { return ball.radius; }) {
        weft::spawn_n(world, count, [=](std::size_t i) {
            weft::Rng rng(1, count, i);
            Ball ball{{}, Real(rng.uniform(0, rng.chance(0.1) ? 20 : 1))};
            for (Real& x : ball.at) {
                x = Real(whole ? rng.integer(-3, 33) : rng.uniform(-3, 33));
            }
            return ball;
        });
        build();
    }

    /// Moves them to a slanting line, or up to `noise` beside it.
    void line_up(Real noise) {
        world.iterate([=](Ball& ball, weft::Rng rng) {
            const Real along = ball.at[0];
            for (std::size_t axis = 1; axis < D; ++axis) {
                ball.at[axis] =
                    (axis == 1 ? 25 - along / 3 : along) + noise * Real(rng.uniform(-1, 1));
            }
        });
        build();
    }

    /// Of searches from random places.
    [[nodiscard]] std::size_t disagreements_from_afar(Real reach) {
        return world
            .iterate([&](const Ball& own, weft::Rng rng) {
                Ball ball = own;
                for (Real& x : ball.at) {
                    x = reach * Real(rng.uniform(-1, 1));
                }
                return !searches_agree({}, ball);
            })
            .size();
    }

    void build() {
        grid.build(world.query(), [](const Ball& ball) { return std::pair{ball.at, ball}; });
        all = world.query().collect([](Entity e, const Ball& ball) { return std::pair{e, ball}; });
    }

    /// Nearest first, and then by handle.
    template <class Keep>
    [[nodiscard]] Found by_brute_force(const Point& at, Entity skipped, Keep keep) const {
        Found found;
        for (const auto& [entity, ball] : all) {
            const Point offset = grid.box().offset(at, ball.at);
            Real square = 0;
            for (const Real x : offset) {
                square += x * x;
            }
            if (entity != skipped && keep(ball, square)) {
                found.emplace_back(square, entity, offset);
            }
        }
        std::ranges::sort(found);
        return found;
    }

    [[nodiscard]] bool searches_agree(Entity self, const Ball& own) const {
        const auto listed = [](const auto& neighbours) {
            Found found;
            for (const auto& n : neighbours) {
                found.emplace_back(n.distance_squared, n.entity, n.offset);
            }
            return found;
        };
        const auto first = [](Found found, std::size_t count) {
            found.resize(std::min(count, found.size()));
            return found;
        };
        const Found everyone = by_brute_force(own.at, self, [](auto&, Real) { return true; });
        const auto one = grid.nearest(own.at, self);
        const auto is_large = [](const typename Grid::Neighbour& n) { return n.value.radius > 1; };
        Found touching;
        grid.for_each_touching(self, own.at, own.radius, [&](const typename Grid::Neighbour& n) {
            touching.emplace_back(n.distance_squared, n.entity, n.offset);
        });
        std::ranges::sort(touching);
        return (one ? listed(std::array{*one}) : Found{}) == first(everyone, 1) &&
               listed(grid.k_nearest(own.at, 40, self)) == first(everyone, 40) &&
               listed(grid.k_nearest(own.at, 3, {}, 5, is_large)) ==
                   first(by_brute_force(own.at, {},
                                        [](const Ball& b, Real square) {
                                            return b.radius > 1 && square <= 25;
                                        }),
                         3) &&
               touching == by_brute_force(own.at, self, [&](const Ball& b, Real square) {
                   return square <= (own.radius + b.radius) * (own.radius + b.radius);
               });
    }

    /// In parallel, so that the workers build the tree together.
    [[nodiscard]] std::size_t disagreements() {
        return world.iterate([&](Entity e, const Ball& ball) { return !searches_agree(e, ball); })
            .size();
    }

    World world = builder().with<Ball>().shake().build();
    Grid grid;
    std::vector<std::pair<Entity, Ball>> all;
};

template <std::size_t D, class Real>
void check_searches() {
    weft::Box<D, Real> box;
    box.high.fill(30);
    for (const std::size_t periodic_axes : {std::size_t{0}, std::size_t{1}, D}) {
        std::fill_n(box.is_periodic.begin(), periodic_axes, true);
        for (const std::size_t count : {1U, 17U, 33U, 260U}) {
            CAPTURE(D, periodic_axes, count);
            Balls<D, Real> balls(box, count, count % 2 == periodic_axes % 2);
            CHECK(balls.disagreements() == 0);
            balls.world.remove(balls.world.query().sample(count / 2, weft::Rng(1, 2, 3)));
            balls.build();
            CHECK(balls.disagreements() == 0);
        }
    }
}

} // namespace

TEST_CASE("nearest and touching find what a search through all finds") {
    check_searches<2, float>();
    check_searches<3, double>();
}

TEMPLATE_TEST_CASE("searches from far off a line find what a search through all finds", "",
                   (Balls<2, float>), (Balls<3, double>)) {
    auto box = std::remove_cvref_t<decltype(std::declval<TestType>().grid.box())>{};
    box.high.fill(30);
    box.is_periodic[0] = GENERATE(false, true);
    TestType balls(box, 300, GENERATE(false, true));
    balls.line_up(GENERATE(0.0F, 0.01F));
    CHECK(balls.disagreements() == 0);
    CHECK(balls.disagreements_from_afar(GENERATE(40.0F, 1e5F)) == 0);
}

TEST_CASE("searches in an empty or copied grid, and with bad arguments") {
    using Discs = Balls<2, float>;
    const auto box = weft::Box<2>::bounded({0, 0}, {30, 30});
    Discs discs(box, 100, false);
    Discs none(box, 0, false);
    CHECK((!none.grid.nearest({0, 0}) && none.grid.k_nearest({0, 0}, 5).empty()));
    CHECK(discs.grid.k_nearest({0, 0}, SIZE_MAX).size() == 100);
    CHECK(discs.grid.k_nearest({0, 0}, 0).empty());
    CHECK(!discs.grid.nearest({1000, 0}, {}, 900));
    none.grid = discs.grid;
    CHECK(none.grid.nearest({1000, 0})->entity == discs.grid.nearest({1000, 0})->entity);

    int visits = 0;
    const auto visit = [&](const auto& /*neighbour*/) { return ++visits, weft::Next::stop; };
    discs.grid.for_each_touching({}, {15, 15}, 50, visit);
    CHECK(visits == 1);

    check_error([&] { static_cast<void>(discs.grid.nearest({NAN, 0})); }, {"around (nan"});
    check_error([&] { static_cast<void>(discs.grid.nearest({0, 0}, {}, -1)); }, {"limit", "-1"});
    check_error([&] { discs.grid.for_each_touching({}, {0, 0}, -1, visit); }, {"radius", "-1"});
    check_error([&] { Discs::Grid(box, 1).for_each_touching({}, {0, 0}, 1, visit); }, {"function"});
    discs.world.spawn(Discs::Ball{{0, 0}, NAN});
    check_error([&] { discs.build(); }, {"radius", "nan"});
    CHECK(discs.grid.size() == 100);
}

} // namespace test
