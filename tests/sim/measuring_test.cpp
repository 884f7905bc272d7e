// Folds, samples, sweeps and series.

#include "support/fixtures.hpp"
#include "support/folder.hpp"

#include <weft/ghost.hpp>
#include <weft/schedule.hpp>
#include <weft/series.hpp>
#include <weft/sim.hpp>
#include <weft/sweep.hpp>

#include <fstream>
#include <map>
#include <sstream>

namespace test {

namespace {

using NumberList = std::vector<int>;

void list_number(NumberList& list, const Number& n) {
    list.push_back(n.value);
}
void join_lists(NumberList& into, const NumberList& from) {
    into.insert(into.end(), from.begin(), from.end());
}

/// Numbers in three tables, of which every third is Frozen, which is toggled.
World mixed_world(weft::Builder builder, int count) {
    World world = builder.toggled<Frozen>().build();
    populate(world, count);
    world.attach(where(world, [](int n) { return n % 7 == 0; }), Health{1});
    world.attach(where(world, [](int n) { return n == 5; }), Speed{});
    world.attach(where(world, [](int n) { return n % 3 == 0; }), Frozen{});
    return world;
}

} // namespace

TEST_CASE("fold visits each match once, and merges in the query's order") {
    World world = mixed_world(builder().shake(), GENERATE(0, 1, 17, 5000));
    const auto check = [](const auto& query) {
        CHECK(query.fold(NumberList{}, list_number, join_lists) ==
              query.collect([](const Number& n) { return n.value; }));
    };
    check(world.query());
    check(world.query().with<Frozen>());
    check(world.query().filter([](const Number& n) { return n.value % 100 > 3; }));
    check(world.query().sorted_by([](const Number& n) { return -n.value; }));
    CHECK(world.query().fold(
              std::size_t{0}, [](std::size_t& n, const Frozen* f) { n += f != nullptr ? 1 : 0; },
              [](auto& into, const auto& from) { into += from; }) ==
          world.query().with<Frozen>().count());
}

TEST_CASE("fold gives the same bits on any thread count, from a few pieces") {
    const auto sum_with = [](const auto& query) {
        int merges = 0;
        const float sum = query.fold(
            0.0F, [](float& total, const Number& n) { total += 1.0F / float(n.value + 1); },
            [&](float& into, const float& from) { into += from, ++merges; });
        CHECK(merges == 15);
        return sum;
    };
    World alone = mixed_world(builder(1), 100'000);
    World shaken = mixed_world(builder().shake(), 100'000);
    CHECK(sum_with(alone.query()) == sum_with(shaken.query()));
    CHECK(sum_with(alone.query()) == sum_with(alone.query().serial()));
}

TEST_CASE("steps fold into a resource, and build a grid and groups") {
    using Line = weft::Grid<2>;
    using Groups = weft::GroupBy<int, int>;
    World world = mixed_world(builder()
                                  .resource<NumberList>()
                                  .resource<Groups>()
                                  .resource(Line(weft::Box<2>::bounded({0, 0}, {300, 1}), 1))
                                  .shake(),
                              300);
    int fatal = -1;
    weft::Schedule frame(world);
    frame
        .fold<NumberList>(
            "list",
            [&](NumberList& list, const Number& n) {
                list.push_back(n.value != fatal ? n.value : throw std::domain_error("planted"));
            },
            &join_lists)
        .with<Frozen>();
    frame.index<Line>("place", [](const Number& n) { return Line::Point{float(n.value), 0}; });
    frame.index<Groups>("group",
                        [](const Number& n) {
                            return std::pair{n.value % 2, n.value};
                        })
        .without<Frozen>();
    std::size_t seen = 0;
    frame.job("read", [&](weft::Res<const NumberList> list, weft::Res<const Line> line,
                          weft::Res<const Groups> groups) {
        seen = list->size() + line->size() + (*groups)[1].size();
    });

    const NumberList thirds = sequence(300, [](int n) { return n % 3 == 0; });
    for (int i = 0; i < 2; ++i) {
        frame.run(1);
        CHECK(sorted(world.resource<NumberList>()) == thirds);
        CHECK(seen == 100 + 300 + 100);
    }
    CHECK(world.get<Number>(world.resource<Line>().nearest({41.2F, 9})->entity).value == 41);
    fatal = 150;
    CHECK_THROWS_AS(frame.run(1), std::domain_error);
    CHECK(sorted(world.resource<NumberList>()) == thirds);
    world.remove(everyone(world));
    frame.run(1);
    CHECK(seen == 0);
}

TEST_CASE("shuffled and sample treat each match alike") {
    World world = mixed_world(builder(), 12);
    const weft::Query frozen = world.query().with<Frozen>();
    const auto number = [](const Number& n) { return n.value; };
    std::map<NumberList, int> orders;
    std::map<NumberList, int> pairs;
    weft::Rng rng(3, 0, 0);
    for (int i = 0; i < 2400; ++i) {
        ++orders[frozen.shuffled(rng).collect(number)];
        ++pairs[sorted(numbers(world, frozen.sample(2, rng)))];
    }
    REQUIRE((orders.size() == 24 && pairs.size() == 6));
    for (const auto& [order, count] : orders) {
        CHECK((sorted(order) == NumberList{0, 3, 6, 9} && count > 60 && count < 140));
    }
    for (const auto& [pair, count] : pairs) {
        CHECK((pair.size() == 2 && count > 330 && count < 470));
    }

    World large = mixed_world(builder(), 5000);
    const auto shuffled = [&] { return large.query().shuffled(weft::Rng(1, 0, 0)); };
    const weft::SerialQuery kept = shuffled();
    NumberList by_parity = kept.collect(number);
    CHECK((by_parity == shuffled().collect(number) && by_parity != kept.collect(number)));
    std::ranges::stable_partition(by_parity, [](int n) { return n % 2 == 0; });
    CHECK(shuffled().sorted_by([](const Number& n) { return n.value % 2; }).collect(number) ==
          by_parity);
    CHECK(large.query().sample(4999, rng).size() == 4999);
    CHECK(large.query().sample(0, rng).empty());
    const weft::Query thawed = large.query().without<Frozen>();
    CHECK(thawed.sample(9999, rng) == thawed.ids());
    CHECK((thawed.sample(2000, rng) & thawed.ids()).size() == 2000);
}

TEST_CASE("a sweep gives what its runs give one by one, seeds fastest") {
    const auto run = [](int size, std::uint64_t seed) {
        World world = weft::Builder().with<Number>().seed(seed).build();
        populate(world, size);
        weft::Schedule frame(world);
        frame.system("draw", [](Number& n, weft::Rng rng) { n.value = rng.integer(0, 99); });
        frame.run(1);
        return numbers(world);
    };
    CHECK(weft::sweep({3000, 0, 7}, {5, 6}, run) ==
          std::vector{run(3000, 5), run(3000, 6), run(0, 5), run(0, 6), run(7, 5), run(7, 6)});
    CHECK(weft::sweep(NumberList{1}, NumberList{}, run).empty());
    CHECK(weft::sweep({false, true}, {1}, [](bool b, std::uint64_t) { return !b; }) ==
          std::vector{true, false});
}

TEST_CASE("a sweep names the first run that throws, and refuses to start under a claim") {
    const auto all = [] {
        static_cast<void>(weft::sweep(sequence(50), {8, 9}, [](int n, std::uint64_t seed) {
            return n >= 20 && seed == 9 ? throw std::domain_error("no") : n;
        }));
    };
    check_error(all, {"parameter number 20 and seed 9 threw: no"});
    World world = make_world();
    weft::Schedule frame(world);
    frame.job("sweep", [&](World&) { all(); });
    check_error([&] { frame.run(1); }, {"sweep was called"});
    check_error([&] { world.access(all); }, {"sweep was called"});
    check_error([&] { world.edit([&](World&) { all(); }); }, {"sweep was called"});
}

} // namespace test
