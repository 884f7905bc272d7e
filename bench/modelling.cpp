// The tools of models, against code that is written by hand and against nanoflann.

#include "self_checks.hpp"

#include <weft/bulk.hpp>
#include <weft/field.hpp>
#include <weft/sim.hpp>
#include <weft/weft.hpp>

#include <oneapi/tbb/task_arena.h>

#ifdef WEFT_BENCH_NANOFLANN
#include <nanoflann.hpp>
#endif

namespace bench {
namespace modelling {

using weft::Entity;
using Place = weft::Point<2>;

/// Each has `run`, and a `result` that must be the same for all.
template <class ByHand, class ByWeft>
void compare(std::vector<Check>& checks, const std::string& name, const std::string& yardstick,
             std::size_t size, int rounds, double least, double least_speedup) {
    ByHand by_hand(size);
    ByWeft alone(size, 1);
    ByWeft shared(size, std::nullopt);
    const auto trial = [](auto& contender) { return Trial{[&] { contender.run(); }, {}}; };
    const std::vector<Rounds> times =
        take_turns({"modelling", Work::churn, size, 20, 1, {}},
                   {trial(alone), trial(by_hand), trial(shared)}, rounds);
    if (alone.result() != by_hand.result() || shared.result() != by_hand.result()) {
        throw std::logic_error("the contenders end " + name + " in different states");
    }
    checks.push_back(
        {name, yardstick + " / Weft, on one thread", Spread(times[1] / times[0]), 0, least});
    if (tbb::this_task_arena::max_concurrency() > 1) {
        checks.push_back({name + ", threads", "one thread / all", Spread(times[0] / times[2]), 0,
                          least_speedup});
    }
}

template <class Component, class Make>
weft::World world_of(std::size_t size, std::optional<int> threads, Make make) {
    weft::Builder builder = weft::Builder().with<Component>();
    weft::World world = (threads ? builder.threads(*threads) : builder).build();
    weft::spawn_n(world, size, make);
    return world;
}

// A histogram.

using Bins = std::array<int, 1000>;

struct Person {
    std::uint32_t age;
};

Person person(std::size_t i) {
    return {std::uint32_t(weft::Rng(1, 0, i).below(Bins().size()))};
}

struct HistogramLoop {
    explicit HistogramLoop(std::size_t size) {
        for (std::size_t i = 0; i < size; ++i) {
            people.push_back(person(i));
        }
    }
    void run() {
        Bins counts{};
        for (const Person& p : people) {
            ++counts[p.age];
        }
        bins = counts;
    }
    [[nodiscard]] Bins result() const { return bins; }

    std::vector<Person> people;
    Bins bins{};
};

struct HistogramFold {
    HistogramFold(std::size_t size, std::optional<int> threads)
        : world(world_of<Person>(size, threads, person)) {}
    void run() {
        bins = world.query().fold(
            Bins{}, [](Bins& counts, const Person& p) { ++counts[p.age]; },
            [](Bins& into, const Bins& from) {
                std::ranges::transform(into, from, into.begin(), std::plus{});
            });
    }
    [[nodiscard]] Bins result() const { return bins; }

    weft::World world;
    Bins bins{};
};

// A five-point stencil on a torus.

float diffused(float centre, float east, float west, float north, float south) {
    return 0.5F * centre + 0.125F * (east + west + north + south);
}

struct StencilArrays {
    explicit StencilArrays(std::size_t length) : side(length), now(side * side), next(side * side) {
        std::ranges::generate(
            now, [rng = weft::Rng(2, 0, 0)]() mutable { return rng.uniform(1.F, 2.F); });
    }
    void run() {
        for (std::size_t y = 0; y < side; ++y) {
            const float* const row = &now[y * side];
            const float* const up = &now[(y + 1 < side ? y + 1 : 0) * side];
            const float* const down = &now[(y > 0 ? y - 1 : side - 1) * side];
            float* __restrict const out = &next[y * side];
            const std::size_t last = side - 1;
            out[0] = diffused(row[0], row[1], row[last], up[0], down[0]);
            for (std::size_t x = 1; x < last; ++x) {
                out[x] = diffused(row[x], row[x + 1], row[x - 1], up[x], down[x]);
            }
            out[last] = diffused(row[last], row[0], row[last - 1], up[last], down[last]);
        }
        now.swap(next);
    }
    [[nodiscard]] std::vector<float> result() const { return now; }

    std::size_t side;
    std::vector<float> now, next;
};

struct StencilField {
    using Heat = weft::Field<2, float>;

    StencilField(std::size_t side, std::optional<int> threads)
        : world(world_of<Person>(0, threads, person)), heat({side, side}, weft::Edges::periodic) {
        std::ranges::copy(StencilArrays(side).now, heat.values().begin());
    }
    void run() {
        world.access([&] { // On the world's threads.
            heat.update([](const Heat::Stencil& s) {
                return diffused(s(0, 0), s(1, 0), s(-1, 0), s(0, 1), s(0, -1));
            });
        });
    }
    [[nodiscard]] std::vector<float> result() const {
        return {heat.values().begin(), heat.values().end()};
    }

    weft::World world;
    Heat heat;
};

// Two armies at opposite sides of a map, each soldier of one looking for the nearest of the other.

struct Soldier {
    Place at;
};

Soldier soldier(std::size_t i, float left) {
    weft::Rng rng(3, std::uint64_t(left), i);
    return {{rng.uniform(left, left + 200), rng.uniform(0.F, 1000.F)}};
}
Soldier seeker(std::size_t i) {
    return soldier(i, 0);
}
Soldier target(std::size_t i) {
    return soldier(i, 800);
}

struct NearestGrid {
    NearestGrid(std::size_t size, std::optional<int> threads)
        : seekers(world_of<Soldier>(size, threads, seeker)),
          targets(world_of<Soldier>(size, threads, target)) {}
    void run() {
        grid.build(targets.query(), [](const Soldier& s) { return s.at; });
        seekers.query().collect_into(
            squares, [&](const Soldier& s) { return grid.nearest(s.at)->distance_squared; });
    }
    [[nodiscard]] std::vector<float> result() const { return squares; }

    weft::World seekers, targets;
    weft::Grid<2> grid{weft::Box<2>::bounded({0, 0}, {1000, 1000}), 10};
    std::vector<float> squares;
};

#ifdef WEFT_BENCH_NANOFLANN
struct NearestFlann {
    explicit NearestFlann(std::size_t size) : squares(size) {
        for (std::size_t i = 0; i < size; ++i) {
            seekers.push_back(seeker(i).at);
            targets.push_back(target(i).at);
        }
    }
    void run() {
        using Metric = nanoflann::L2_Simple_Adaptor<float, NearestFlann>;
        const nanoflann::KDTreeSingleIndexAdaptor<Metric, NearestFlann, 2> tree(2, *this);
        for (std::size_t i = 0; i < seekers.size(); ++i) {
            std::uint32_t found = 0;
            tree.knnSearch(seekers[i].data(), 1, &found, &squares[i]);
        }
    }
    [[nodiscard]] std::vector<float> result() const { return squares; }

    [[nodiscard]] std::size_t kdtree_get_point_count() const { return targets.size(); }
    [[nodiscard]] float kdtree_get_pt(std::size_t i, std::size_t axis) const {
        return targets[i][axis];
    }
    template <class Bounds>
    bool kdtree_get_bbox(Bounds& /*bounds*/) const {
        return false;
    }

    std::vector<Place> seekers, targets;
    std::vector<float> squares;
};
#endif

// Discs that push each other: 70 by 70 small ones, and some of twenty times the radius.

struct Disc {
    Place at;
    float radius;
};

struct Discs {
    using Grid = weft::Grid<2, float>;

    explicit Discs(std::size_t large)
        : world(world_of<Disc>(4900 + large, 1,
                               [](std::size_t i) {
                                   weft::Rng rng(4, 0, i);
                                   return Disc{{rng.uniform(0.F, 140.F), rng.uniform(0.F, 140.F)},
                                               i < 4900 ? 1.F : 20.F};
                               })),
          grid(large > 0 ? Grid(box, 2, [](const float& radius) { return radius; })
                         : Grid(box, 2)) {}

    /// `search` calls its visitor for those that touch.
    template <class Search>
    void run(Search search) {
        grid.build(world.query(), [](const Disc& d) { return std::pair{d.at, d.radius}; });
        world.query().collect_into(pushes, [&](Entity self, const Disc& d) {
            Place push{};
            search(self, d, [&](const Grid::Neighbour& other) {
                const float depth = d.radius + other.value - std::sqrt(other.distance_squared);
                push = {push[0] - depth * other.offset[0], push[1] - depth * other.offset[1]};
            });
            return push;
        });
    }

    static inline const weft::Box<2> box = weft::Box<2>::bounded({0, 0}, {140, 140});
    weft::World world;
    Grid grid;
    std::vector<Place> pushes;
};

Check check_touching(int rounds) {
    Discs equal(0);
    Discs mixed(4);
    const auto near = [&](Entity self, const Disc& d, auto visit) {
        equal.grid.for_each_neighbour(self, d.at, visit);
    };
    const auto touching = [&](Entity self, const Disc& d, auto visit) {
        mixed.grid.for_each_touching(self, d.at, d.radius, visit);
    };
    const std::vector<Rounds> times = take_turns(
        {"modelling", Work::churn, 4900, 20, 1, {}},
        {Trial{[&] { mixed.run(touching); }, {}}, Trial{[&] { equal.run(near); }, {}}}, rounds);
    return {"touching", "with four large discs / one radius", Spread(times[0] / times[1]), 1.5};
}

} // namespace modelling

std::vector<Check> check_modelling(std::size_t shrink, int rounds) {
    using namespace modelling;
    std::vector<Check> checks;
    compare<HistogramLoop, HistogramFold>(checks, "histogram", "a serial loop", 200'000 / shrink,
                                          rounds, 0.7, 1.6);
    compare<StencilArrays, StencilField>(checks, "stencil", "two arrays",
                                         std::max<std::size_t>(1024 / shrink, 24), rounds, 0.85, 0);
#ifdef WEFT_BENCH_NANOFLANN
    compare<NearestFlann, NearestGrid>(checks, "nearest", "nanoflann",
                                       std::max<std::size_t>(10'000 / shrink, 1), rounds, 0.7, 1.6);
#endif
    checks.push_back(check_touching(rounds));
    return checks;
}

} // namespace bench
