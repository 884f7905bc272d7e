#include "support/fixtures.hpp"

#include <weft/sim/group_by.hpp>

#include <cmath>
#include <map>

namespace test {

namespace {

struct Pair {
    int a, b;

    friend auto operator<=>(const Pair&, const Pair&) = default;
};

struct PoorHash {
    std::size_t operator()(const std::string& key) const { return key.size(); }
};

template <class Groups>
auto listed(const Groups& groups) {
    std::vector<std::pair<Pair, std::vector<int>>> all;
    groups.each([&](Pair key, std::span<const int> values) {
        all.emplace_back(key, std::vector(values.begin(), values.end()));
    });
    return all;
}

} // namespace

TEST_CASE("a GroupBy refuses a lookup until it is built, even of nobody") {
    World world = builder(1).build();
    weft::GroupBy<Pair, int> groups;
    check_error([&] { static_cast<void>(groups[{}]); }, {"never built"});
    check_error([&] { static_cast<void>(groups.contains({})); }, {"never built"});
    check_error([&] { listed(groups); }, {"never built"});
    CHECK(groups.size() == 0);
    groups.build(world.query(), [](const Number& n) { return std::pair{Pair{}, n.value}; });
    CHECK((groups[{}].empty() && listed(groups).empty()));
}

TEST_CASE("groups hold their values in the query's order, and come in one order") {
    const int count = GENERATE(0, 1, 100, 40'000);
    const int kinds = GENERATE(1, 7, 100'000);
    const auto key_of = [=](const Number& n) { return Pair{n.value * 31 % kinds, -n.value % 2}; };
    const auto build = [&](int threads) {
        World world = builder(threads).build();
        populate(world, count);
        weft::GroupBy<Pair, int> groups;
        groups.build(world.query(), [&](const Number& n) { return std::pair{key_of(n), n.value}; });
        return groups;
    };
    const weft::GroupBy<Pair, int> groups = build(thread_count());

    std::map<Pair, std::vector<int>> expected;
    for (int i = 0; i < count; ++i) {
        expected[key_of({i})].push_back(i);
    }
    const auto all = listed(groups);
    CHECK((std::map(all.begin(), all.end()) == expected && all.size() == expected.size()));
    CHECK(std::ranges::all_of(expected, [&](const auto& group) {
        return std::ranges::equal(groups[group.first], group.second);
    }));
    CHECK((all == listed(build(1))));
    CHECK(groups.size() == std::size_t(count));
    CHECK_FALSE(groups.contains({-1, 5}));
}

TEST_CASE("a key can be a pair") {
    World world = make_world();
    populate(world, 12);
    weft::GroupBy<std::pair<int, std::string>, int> groups;
    groups.build(world.query(), [](const Number& n) {
        return std::pair{std::pair{n.value % 2, "x"}, n.value};
    });
    CHECK(groups[{1, "x"}].size() == 6);
}

TEST_CASE("keys that collide stay apart, and a build that throws leaves the last one") {
    World world = builder().shake().build();
    const std::vector<Entity> all = handles(populate(world, 30));
    weft::GroupBy<std::string, Entity, PoorHash> groups;
    groups.build(world.query().sorted_by([](const Number& n) { return -n.value; }),
                 [](Entity e, const Number& n) {
                     return std::pair{std::to_string(n.value % 10), e};
                 });

    CHECK_THROWS_AS(groups.build(world.query(),
                                 [](const Number&) -> std::pair<std::string, Entity> {
                                     throw std::out_of_range("planted");
                                 }),
                    std::out_of_range);
    CHECK(std::ranges::equal(groups["3"], std::array{all[23], all[13], all[3]}));
    CHECK(groups["x"].empty());
}

TEST_CASE("keys that are NaN each make a group, and are not compared in pairs") {
    static std::atomic<int> comparisons;
    struct Measure {
        double value;

        bool operator==(const Measure& other) const { return ++comparisons, value == other.value; }
    };
    struct Hash {
        std::size_t operator()(const Measure& key) const { return std::hash<double>{}(key.value); }
    };
    constexpr int count = 2000;
    World world = make_world();
    populate(world, count);
    weft::GroupBy<Measure, int, Hash> groups;
    groups.build(world.query(), [](const Number& n) {
        return std::pair{Measure{n.value % 2 == 0 ? 1 : std::nan("")}, n.value};
    });
    CHECK(comparisons < 10 * count);
    CHECK(groups[Measure{1}].size() == count / 2);
    std::atomic<int> seen = 0;
    groups.each([&](Measure, std::span<const int>) { ++seen; });
    CHECK(seen == count / 2 + 1);
}

} // namespace test
