#include "support/fixtures.hpp"

#include <weft/field.hpp>
#include <weft/schedule.hpp>
#include <weft/sim/rng.hpp>

#include <numeric>
#include <set>

namespace test {

namespace {

using Board = weft::Field<2, int>;
using weft::Edges;

template <std::size_t D>
std::vector<weft::detail::Cell<D>> cells_of(const weft::detail::Cell<D>& extent) {
    std::vector<weft::detail::Cell<D>> all;
    for (std::int64_t i = 0; i < extent.x * extent.y * (D == 3 ? extent[D - 1] : 1); ++i) {
        auto& cell = all.emplace_back();
        for (std::int64_t rest = i; const std::size_t axis : {0U, 1U, 2U}) {
            if (axis < D) {
                cell[axis] = rest % extent[axis];
                rest /= extent[axis];
            }
        }
    }
    return all;
}

TEST_CASE("each axis has edges of its own, and diffusion keeps its total between closed ones") {
    using Heat = weft::Field<2, double>;
    const auto diffuse = [](const Heat::Stencil& s) {
        return 0.5 * s(0, 0) + 0.0625 * (s(1, 0) + s(-1, 0) + s(0, 1) + s(0, -1) + s(3, 0) +
                                         s(-3, 0) + s(0, 2) + s(0, -2));
    };
    const auto total_after = [&](Heat heat) {
        heat[{0, 0}] = 128;
        for (int i = 0; i < 10; ++i) { // Few enough to be exact.
            heat.update(diffuse);
        }
        return std::accumulate(heat.values().begin(), heat.values().end(), 0.0);
    };
    CHECK(total_after(Heat({40, 5}, Edges::closed)) == 128);
    CHECK(total_after(Heat({2, 1}, Edges::closed)) == 128);
    CHECK(total_after(Heat({7, 5}, {Edges::periodic, Edges::closed})) == 128);
    CHECK(total_after(Heat({7, 5}, {Edges::closed, Edges::bounded})) < 100);

    Heat mixed({3, 2}, {Edges::periodic, Edges::bounded}, 1, 9);
    mixed[{-1, 0}] = 5;
    CHECK((mixed.get({2, 0}) == 5 && mixed.get({7, -1}) == 9 && mixed.edges(1) == Edges::bounded));
    CHECK_THROWS_AS((mixed[{0, 2}]), weft::Error);
    mixed.update([](const Heat::Stencil& s) { return s(0, -1) + s(1, 1); });
    CHECK(std::vector(mixed.values().begin(), mixed.values().end()) ==
          std::vector<double>{10, 10, 10, 10, 10, 14});
}

/// Compares `update` with plain arithmetic, for every offset of up to 3.
template <std::size_t D>
void check_stencil(const weft::detail::Cell<D>& extent, Edges edges) {
    using Sums = weft::Field<D, unsigned>;
    Sums field(extent, edges);
    std::iota(field.values().begin(), field.values().end(), 1);
    std::vector<unsigned> expected;
    for (const auto& cell : cells_of(extent)) {
        auto sum = unsigned(cell.x + 7 * cell[D - 1]);
        for (const auto offset : Sums::moore(3)) {
            std::int64_t index = 0;
            bool is_outside = false;
            for (std::size_t axis = D; axis-- > 0;) {
                const std::int64_t x = cell[axis] + offset[axis];
                is_outside |= x < 0 || x >= extent[axis];
                index = index * extent[axis] + (x + 3 * extent[axis]) % extent[axis];
            }
            sum = 31 * sum + (is_outside && edges == Edges::bounded ? 0 : unsigned(index + 1));
        }
        expected.push_back(sum);
    }
    builder().shake().build().access([&] {
        field.update([](const typename Sums::Stencil& s) {
            auto sum = unsigned(s.cell().x + 7 * s.cell()[D - 1]);
            for (const auto offset : Sums::moore(3)) {
                sum = 31 * sum + s[offset];
            }
            return sum;
        });
    });
    CHECK(std::ranges::equal(field.values(), expected));
}

} // namespace

TEST_CASE("a field wraps, or reads blank and refuses writes, beyond its edges") {
    Board torus({3U, 2L}, Edges::periodic);
    torus[{-1, 7}] = 5;
    CHECK(std::ranges::equal(torus.values(), std::array{0, 0, 0, 0, 0, 5}));
    CHECK((torus.get({INT64_MIN + 1, -1}) == 5 && torus.wrap({-3, 2}) == Board::Cell{}));

    Board bounded({3, 2}, Edges::bounded, 9);
    CHECK((bounded.get({3, 0}) == 0 && std::as_const(bounded)[{0, -1}] == 0));
    CHECK((bounded[{2, 1}] == 9 && !bounded.contains({3, 0}) && torus.contains({3, 0})));
    check_error([&] { bounded[{3, 0}] = 1; }, {"(3, 0)", "3 by 2"});
    check_error([] { Board({3, 0}); }, {"3 by 0", "at least 1"});
    check_error([] { Board({1LL << 32, 1LL << 32}); }, {"too many"});

    bounded = std::move(torus);
    CHECK(bounded.get({-1, -1}) == 5);
    torus.update([](const Board::Stencil&) { return 1; }); // NOLINT(bugprone-use-after-move)
    CHECK((torus == Board() && torus.get({0, 0}) == 0));
}

TEST_CASE("update reads the old values at any offset, in fields of any shape") {
    for (const Edges edges : {Edges::bounded, Edges::periodic}) {
        for (const int width : {1, 2, 3, 5, 19, 20, 41}) {
            check_stencil<2>({width, 1}, edges);
            check_stencil<2>({width, 9}, edges);
        }
        check_stencil<3>({22, 5, 6}, edges);
        check_stencil<3>({2, 1, 3}, edges);
    }
}

TEST_CASE("an update that throws leaves the old values") {
    Board field({40, 40}, Edges::bounded, 1);
    const Board old = field;
    CHECK_THROWS_AS(field.update([](const Board::Stencil& s) {
        return s.cell() != Board::Cell{20, 30} ? 2 : throw std::domain_error("planted");
    }),
                    std::domain_error);
    CHECK(field == old);
}

TEST_CASE("neighbourhoods have each cell within their radius once") {
    for (const Edges edges : {Edges::bounded, Edges::periodic}) {
        const Board field({4, 5}, edges);
        for (const Board::Cell centre : {Board::Cell{0, 0}, {2, 3}, {-1, 6}, {40, 0}}) {
            for (const std::int64_t radius : std::array<std::int64_t, 5>{0, 1, 2, 3, INT64_MAX}) {
                std::multiset<std::pair<std::int64_t, std::int64_t>> square, diamond;
                for (const Board::Cell cell : cells_of(field.extent())) {
                    Board::Cell gap = cell - field.wrap(centre);
                    for (const std::size_t axis : {0U, 1U}) {
                        const std::int64_t direct = std::abs(gap[axis]);
                        const std::int64_t around = field.extent()[axis] - direct;
                        gap[axis] = edges == Edges::periodic ? std::min(direct, around) : direct;
                    }
                    if (gap != Board::Cell{} && std::max(gap.x, gap.y) <= radius) {
                        square.emplace(cell.x, cell.y);
                    }
                    if (gap != Board::Cell{} && gap.x + gap.y <= radius) {
                        diamond.emplace(cell.x, cell.y);
                    }
                }
                const auto listed = [](const auto& cells) {
                    decltype(square) all;
                    for (const auto [x, y] : cells) {
                        all.emplace(x, y);
                    }
                    return all;
                };
                CHECK(listed(field.moore(centre, radius)) == square);
                CHECK(listed(field.von_neumann(centre, radius)) == diamond);
            }
        }
    }
    CHECK(std::ranges::distance(weft::Field<3, int>::moore()) == 26);
    CHECK(std::ranges::distance(weft::Field<3, int>::von_neumann(2)) == 24);
    check_error([] { static_cast<void>(Board::moore(-1)); }, {"radius", "-1"});
}

// In a template, clang 16 never destroys a braced list that `operator=` takes by value.
// LeakSanitizer shows that.
TEST_CASE("a field that a template clears with braces frees its cells") {
    Board board({3, 2});
    [&](auto /*generic*/) { board = {}; }(0);
    CHECK(board == Board());
}

TEST_CASE("a position has a cell") {
    const Board bounded({10, 3});
    const Board torus({10, 3}, Edges::periodic);
    CHECK(bounded.cell_of({-0.5, 2.5}) == Board::Cell{-1, 2});
    CHECK(torus.cell_of(weft::Point<2>{-0.5F, 3}) == Board::Cell{9, 0});
    CHECK(!bounded.contains(bounded.cell_of({1e300, 0})));
    const auto town = weft::Box<2>::bounded({0, 0}, {490, 490}); // 1 / 49 is not exact.
    for (int x = 0; x < 490; ++x) {
        REQUIRE(weft::Field<2, int>({10, 10}).cell_of({float(x), 1.0F}, town).x == x / 49);
    }
    const auto box = weft::Box<2, double>::bounded({-1, -0.3}, {1, 1e-20});
    CHECK(bounded.cell_of({0, 0}, box) == Board::Cell{5, 2});
    CHECK(bounded.cell_of({1, -0.3}, box) == Board::Cell{10, 0});
    check_error([&] { static_cast<void>(torus.cell_of({NAN, 0})); }, {"nan"});
}

TEST_CASE("steps add to a field in serial order, and update it") {
    struct Scent : weft::Field<2, float> {
        using Field::Field;
    };
    const auto amount = [](int n) { return 1.0F / float(n + 1); };
    const auto spread = [](const Scent::Stencil& s) { return 0.5F * s(0, 0) + 0.25F * s(-1, 1); };
    Scent expected({30, 4}, Edges::periodic);
    World world = builder().resource(expected).shake().build();
    populate(world, 3000);
    weft::Schedule frame(world);
    frame.system("drop", [=](const Number& n, weft::Res<const Scent> now, weft::Sender<Scent> add) {
        add.send({{n.value, -n.value}, amount(n.value) + (*now)[{0, 0}] / 1024});
    });
    frame.update<Scent>("spread", spread);
    frame.update<Scent>("rise", [](const Scent::Stencil& s, weft::Res<const weft::Time> time) {
        return s(0, 0) + float(time->dt);
    });
    for (int step = 0; step < 3; ++step) {
        frame.run(2);
        const float corner = expected[{0, 0}];
        for (int n = 0; n < 3000; ++n) {
            expected[{n, -n}] += amount(n) + corner / 1024;
        }
        expected.update(spread);
        std::ranges::for_each(expected.values(), [](float& value) { value += 2; });
        CHECK(world.resource<Scent>() == expected);
    }
}

TEST_CASE("a pass that sends outside a bounded field adds nothing, and a hook adds at once") {
    World world = builder()
                      .resource(Board({50, 1}))
                      .on_add<Frozen>([](weft::Sender<Board> add) {
                          add.send({{0, 0}, 7});
                      })
                      .build();
    populate(world, 51);
    const auto drop = [](const Number& n, weft::Sender<Board> add) { add.send({{n.value, 0}, 1}); };
    check_error([&] { world.iterate(drop); }, {"(50, 0)"});
    CHECK(world.resource<Board>() == Board({50, 1}));
    world.query().filter([](const Number& n) { return n.value < 50; }).each(drop);
    CHECK(world.resource<Board>() == Board({50, 1}, Edges::bounded, 1));
    world.spawn(Frozen{});
    CHECK(world.resource<Board>().get({0, 0}) == 8);
}

} // namespace test
