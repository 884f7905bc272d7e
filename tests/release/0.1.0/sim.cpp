// The simulation tools, as a program for release 0.1.0 uses them.

#include <weft/schedule.hpp>
#include <weft/sim.hpp>
#include <weft/sim/box.hpp>
#include <weft/sim/contest.hpp>
#include <weft/sim/events.hpp>
#include <weft/sim/grid.hpp>
#include <weft/sim/group_by.hpp>
#include <weft/sim/mailbox.hpp>
#include <weft/sim/reorder.hpp>
#include <weft/sim/rng.hpp>
#include <weft/sim/sender.hpp>
#include <weft/sim/sent_items.hpp>

#include "check.hpp"
#include "everyday_names.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <memory>
#include <random>
#include <stdexcept>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

namespace {

using weft::Entity;
using weft::Res;
using weft::Sender;
using Entities = std::vector<Entity>;
using Ints = std::vector<int>;

struct Pos {
    float x, y;
};
struct Number {
    int value;
};

struct Ping {};
struct Hunt : weft::Contest<Entity> {};
struct Hits : weft::Mailbox<int> {};
struct News : weft::Events<int> {};
struct ByLength {
    std::size_t operator()(const std::string& text) const { return text.size(); }
};
using Auction = weft::Contest<std::string, int, ByLength>;

/// Four entities, with a Number of 0 to 3, on a line at 1, 2, 3 and 9.5.
struct Scene {
    Scene() {
        for (const float x : {1.0F, 2.0F, 3.0F, 9.5F}) {
            e.push_back(world.spawn(Pos{x, 5}, Number{static_cast<int>(e.size())}));
        }
    }

    weft::World world = weft::Builder()
                            .with<Pos>()
                            .with<Number>()
                            .resource<News>()
                            .resource<weft::Events<Ping>>()
                            .resource<weft::Events<std::unique_ptr<int>>>()
                            .resource<Hits>()
                            .resource<weft::Mailbox<std::string>>()
                            .resource<Hunt>()
                            .resource<Auction>()
                            .build();
    Entities e;
};

template <class Range>
auto listed(const Range& range) {
    return std::vector(range.begin(), range.end());
}

template <class T>
std::vector<T> ascending(std::vector<T> values) {
    std::sort(values.begin(), values.end());
    return values;
}

/// The value, after it has been through each kind of copy and move.
template <class T>
T passed_around(const T& value) {
    T copy = value;
    T moved = std::move(copy);
    copy = value;
    moved = std::move(copy);
    return moved;
}

/// Stands in for one of cereal's archives.
struct FieldCounter {
    template <class... Fields>
    void operator()(Fields&... /*fields*/) {
        count += sizeof...(Fields);
    }
    std::size_t count = 0;
};

void boxes() {
    static_assert(std::is_same_v<weft::Point<2>, std::array<float, 2>>);
    static_assert(std::is_same_v<weft::Point<3, double>, std::array<double, 3>>);
    static_assert(std::is_same_v<weft::Box<2>, weft::Box<2, float>>);
    static_assert(std::is_same_v<weft::Box<3, double>::Point, weft::Point<3, double>>);
    using Point = weft::Box<2>::Point;

    const weft::Box<2> tube{.low = {0, 2}, .high = {10, 6}, .is_periodic = {true, false}};
    const auto [low, high, is_periodic] = tube;
    CHECK(low == Point{0, 2} && high == Point{10, 6} && is_periodic == std::array{true, false});
    CHECK(tube.side(0) == 10 && tube.side(1) == 4 && tube.wrap({-1, 9}) == Point{9, 9});
    CHECK(tube.offset({1, 2}, {3, 5.5F}) == Point{2, 3.5F});
    CHECK(std::abs(tube.offset({1, 2}, {9, 2})[0] + 2) < 1e-4F);

    CHECK(weft::Box<2>::bounded(low, high).is_periodic == std::array{false, false});
    CHECK(weft::Box<3, double>::periodic({}, {1, 2, 3}).is_periodic ==
          std::array{true, true, true});
    CHECK(weft::Box<1, long double>{{0}, {4}, {true}}.wrap({5})[0] == 1);
    CHECK(weft::Box<4>{}.side(3) == 0);
}

void grids() {
    static_assert(std::is_same_v<weft::Grid<2>, weft::Grid<2, std::monostate, float>>);
    static_assert(std::is_same_v<weft::Grid<3, int, double>::Point, weft::Point<3, double>>);
    Scene scene;
    const Entities& e = scene.e;
    const weft::Query all = scene.world.query();

    using Plane = weft::Grid<2, Number>;
    Plane built(weft::Box<2>::bounded({0, 0}, {10, 10}), 1);
    CHECK(built.size() == 0);
    built.build(all, [](const Pos& p, const Number& n) {
        return std::pair{Plane::Point{p.x, p.y}, n};
    });
    const Plane plane = passed_around(built);
    CHECK(plane.size() == 4 && plane.box().high == Plane::Point{10, 10});
    CHECK_TYPE(plane.box(), const weft::Box<2>&);
    CHECK_TYPE(plane.cell_of({}), std::uint32_t);
    CHECK(plane.cell_of({1, 5}) == built.cell_of({1, 5}) &&
          plane.cell_of({1, 1}) != plane.cell_of({9, 9}));

    Ints found;
    const auto keep = [&](const Plane::Neighbour& other) { found.push_back(other.value.value); };
    plane.for_each_neighbour(e[1], {2, 5}, keep);
    CHECK(ascending(std::exchange(found, {})) == Ints{0, 2});
    plane.for_each_near({3, 5}, 2, keep);
    CHECK(ascending(std::exchange(found, {})) == Ints{0, 1, 2});
    plane.for_each_near({3, 5}, 2, e[0], keep);
    CHECK(ascending(std::exchange(found, {})) == Ints{1, 2});
    plane.for_each_near({9, 4}, 2, {}, [&, visits = 0](const auto& other) mutable {
        const auto& [entity, value, offset, distance_squared] = other;
        CHECK(entity == e[3] && value.value == 3 && offset == Plane::Point{0.5F, 1});
        CHECK(distance_squared == 1.25F);
        found.push_back(++visits);
    });
    CHECK(found == Ints{1});
    CHECK_THROWS(plane.for_each_near({0, 0}, -1, keep));

    const Number seven{7};
    keep({.entity = e[0], .value = seven, .offset = {3, 4}, .distance_squared = 25});
    keep({e[0], seven, {3, 4}, 25});
    CHECK(found == Ints{1, 7, 7});

    weft::Grid<2> ring(weft::Box<2>::periodic({0, 0}, {10, 10}), 2);
    ring.build(all.serial(), [](const Pos& p) { return weft::Point<2>{p.x, p.y}; });
    const weft::IdSet across = all.each([&](Entity self, const Pos& p) {
        bool wraps = false;
        ring.for_each_neighbour(self, {p.x, p.y}, [&](weft::Grid<2>::Neighbour other) {
            wraps = wraps || std::abs(std::abs(other.offset[0]) - 1.5F) < 1e-4F;
        });
        return wraps;
    });
    CHECK(across == scene.world.select({e[0], e[3]}));
    CHECK_THROWS(ring.build(all, [](const Pos&) {
        return weft::Point<2>{std::numeric_limits<float>::infinity(), 0};
    }));
    CHECK(ring.size() == 4);

    weft::Grid<3, bool, double> space({{0, 0, 0}, {10, 10, 10}, {}}, 1);
    space.build(all, [](const Pos& p) {
        return std::pair{std::array<double, 3>{0, 0, p.x}, p.x > 5};
    });
    double height = 0;
    space.for_each_near({0, 0, 9}, 1,
                        [&](const auto& other) { height += other.value ? other.offset[2] : 100; });
    CHECK(height == 0.5);

    weft::Grid<2, int, double> flat(weft::Box<2, double>::bounded({0, 0}, {1, 1}), 1);
    weft::Grid<3> deep(weft::Box<3>::bounded({0, 0, 0}, {1, 1, 1}), 1);
    CHECK(flat.size() == 0 && deep.size() == 0);
}

template <class Key>
void groups_by_parity(Scene& scene, Key even, Key odd) {
    weft::GroupBy<Key> groups;
    groups.build(scene.world.query(), [&](Entity entity, const Number& n) {
        return std::pair{n.value % 2 == 0 ? even : odd, entity};
    });
    CHECK_TYPE(groups[odd], std::span<const Entity>);
    CHECK(listed(groups[odd]) == Entities{scene.e[1], scene.e[3]});
}

void groups() {
    Scene scene;
    weft::GroupBy<std::string, int, ByLength> built;
    CHECK(built.size() == 0 && !built.contains("low") && built["low"].empty());
    built.build(scene.world.query().sorted_by([](const Number& n) { return -n.value; }),
                [](const Number& n) {
                    return std::pair{n.value < 3 ? "low" : "top", n.value};
                });
    const auto groups = passed_around(built);
    CHECK(groups.size() == 4 && groups.contains("top") && !groups.contains("mid"));
    CHECK(listed(groups["low"]) == Ints{2, 1, 0} && groups["mid"].empty());
    std::map<std::string, std::size_t> sizes;
    groups.each(
        [&](const std::string& key, std::span<const int> values) { sizes[key] = values.size(); });
    CHECK(sizes == std::map<std::string, std::size_t>{{"low", 3}, {"top", 1}});

    struct Cell {
        int x, y;
        bool operator==(const Cell&) const = default;
    };
    enum class Team { red, blue };
    groups_by_parity(scene, Cell{0, 0}, Cell{0, 1});
    groups_by_parity(scene, std::pair{Team::red, 0.5}, std::pair{Team::blue, 0.5});
    groups_by_parity(scene, std::tuple{std::array{0, 0}, std::string()},
                     std::tuple{std::array{0, 1}, std::string()});
}

void reordering() {
    Scene scene;
    weft::World& world = scene.world;
    const auto order = [&] {
        return world.query().collect([](const Number& n) { return n.value; });
    };
    enum class Half : std::uint8_t { first, second };
    weft::reorder(world, [](const Number& n) { return -n.value; });
    CHECK(order() == Ints{3, 2, 1, 0});
    weft::reorder(world, [](const Number& n) { return n.value % 2 == 1; });
    CHECK(order() == Ints{2, 0, 3, 1});
    weft::reorder(world, [](const Number& n) { return n.value < 2 ? Half::first : Half::second; });
    CHECK(order() == Ints{0, 1, 2, 3});
    weft::reorder(world, [](const Pos& p) {
        return p.x == 3 ? std::numeric_limits<float>::quiet_NaN() : -p.x;
    });
    CHECK(order() == Ints{3, 1, 0, 2});
    weft::reorder(world, [](Entity entity, Res<const weft::Time>) { return entity.bits(); });
    CHECK(order() == Ints{0, 1, 2, 3} && world.get<Number>(scene.e[2]).value == 2);
}

void random_numbers() {
    using weft::Rng;
    static_assert(std::uniform_random_bit_generator<Rng>);
    static_assert(std::is_same_v<Rng::result_type, std::uint64_t>);
    static_assert(Rng::min() == 0 && Rng::max() == ~std::uint64_t{0});
    static_assert(Rng(1, 2, 3)() == Rng(1, 2, 3, 0)() && Rng(1, 2, 3)() != Rng(1, 2, 3, 4)());
    static_assert(Rng(1, 2, Entity::from_bits(3))() == Rng(1, 2, 3)());
    static_assert(Rng(1, 2, Entity::from_bits(3), 4)() == Rng(1, 2, 3, 4)());
    static_assert(Rng(1, 2, 3).uniform() < 1 && Rng(1, 2, 3).uniform(2, 2) == 2);
    static_assert(Rng(1, 2, 3).below(1) == 0 && Rng(1, 2, 3).integer(4, 4) == 4 &&
                  Rng(1, 2, 3).chance(1));

    Rng rng(1, 2, 3, 4);
    CHECK_TYPE(rng.uniform(0.0F, 1.0F), float);
    CHECK_TYPE(rng.uniform(0, 1.0F), double);
    CHECK_TYPE(rng.integer(0, 1), int);
    CHECK_TYPE(rng.integer(0, std::size_t{1}), std::int64_t);
    CHECK_TYPE(rng.integer(0U, std::uint64_t{1}), std::uint64_t);
    CHECK(rng() == 0x0b0b4efa534a6d7f);
    CHECK(rng.uniform() == 0x1.5710fb692a4bep-2);
    CHECK(rng.uniform(-1.0F, 1.0F) == 0x1.9e5132p-3F);
    CHECK(rng.uniform(-1.0, 1.0) == 0x1.3109097711562p-1);
    CHECK(rng.uniform(0, 10) == 0x1.14320d0716c36p+3);
    CHECK(rng.uniform<float>(0, 10) == 0x1.3aed7cp+1F);
    CHECK(rng.below(1000) == 526);
    CHECK(rng.integer(-1000, 1000) == 669);
    CHECK(rng.integer(-1000, 1000U) == 116);
    CHECK(rng.integer<long>(0, 1000) == 32);
    CHECK(!rng.chance(0.5));
    CHECK(rng.normal() == 0x1.ad93f8d96007bp-1);
    CHECK(rng.normal(10) == 0x1.362c155c15eddp+3);
    CHECK(rng.normal(10, 0.5) == 0x1.45d96a872a1ccp+3);

    Rng copy = rng;
    CHECK(copy() == rng());
    copy = Rng{0, 0, 0};
    CHECK(std::uniform_int_distribution(1, 6)(copy) >= 1);
    CHECK_THROWS(rng.below(0));
    CHECK_THROWS(rng.integer(1, 0));
    CHECK_THROWS(rng.uniform(1, 0));
}

void events() {
    static_assert(std::is_same_v<weft::SentItems<int>::Item, int>);
    static_assert(std::is_same_v<News::Item, int> && std::is_same_v<Sender<News>::Item, int>);
    using Gifts = weft::Events<std::unique_ptr<int>>;
    Scene scene;
    News& news = scene.world.resource<News>();
    weft::SentItems<int>& items = news;
    static_assert(noexcept(news.clear()));
    CHECK(items.empty());
    items.send(-1);
    scene.world.iterate([](const Number& n, Sender<News> out,
                           const Sender<weft::Events<Ping>>& pings, Sender<Gifts> gifts) {
        const Sender<News> copy = out;
        out = copy;
        copy.send(n.value);
        pings.send({});
        gifts.send(std::make_unique<int>(n.value));
    });
    scene.world.access([](Sender<News> out) { out.send(4); });
    CHECK(release::throws<std::logic_error>([&] {
        scene.world.iterate([](Sender<News> out) {
            out.send(9);
            throw std::logic_error("dropped");
        });
    }));
    CHECK(listed(passed_around(news)) == Ints{-1, 0, 1, 2, 3, 4} && items.size() == 6);
    CHECK(items.begin()[2] == 1 && items.end() - items.begin() == 6 && !items.empty());
    CHECK(scene.world.resource<weft::Events<Ping>>().size() == 4);
    CHECK(*scene.world.resource<Gifts>().begin()[3] == 3);
    news.clear();
    CHECK(news.empty());

    weft::SentItems<int> alone;
    alone.send(1);
    CHECK(passed_around(alone).size() == 1);

    weft::World hooked =
        weft::Builder()
            .with<Number>()
            .resource<News>()
            .on_add<Number>([](const Number& n, Sender<News> out) { out.send(n.value); })
            .build();
    hooked.spawn(Number{5});
    CHECK(listed(hooked.resource<News>()) == Ints{5});
}

void mailboxes() {
    static_assert(std::is_same_v<Hits::Item, weft::Letter<int>>);
    Scene scene;
    const Entities& e = scene.e;
    weft::Letter<int> letter{.target = e[2], .message = 7};
    const auto [target, message] = letter;
    CHECK(target == e[2] && message == 7);
    FieldCounter fields;
    letter.serialize(fields);
    CHECK(fields.count == 2);

    weft::Schedule frame(scene.world);
    frame.system("attack", [&](const Number& n, Sender<Hits> hits) {
        hits.send({e[n.value < 3 ? 0 : 1], n.value});
    });
    frame.job("add", [&](Sender<Hits> hits, Sender<weft::Mailbox<std::string>> words) {
        hits.send(letter);
        words.send({e[0], "hello"});
    });
    frame.system("suffer", [](Entity self, Number& n, Res<const Hits> hits) {
        for (const int points : (*hits)[self]) {
            n.value += points;
        }
    });
    frame.run(1);
    CHECK(scene.world.query().collect([](const Number& n) { return n.value; }) == Ints{3, 4, 9, 3});
    CHECK(scene.world.resource<weft::Mailbox<std::string>>()[e[0]].front() == "hello");

    Hits& hits = scene.world.resource<Hits>();
    hits.send({e[1], 8});
    const auto copy = passed_around<weft::Mailbox<int>>(hits);
    const weft::SentItems<weft::Letter<int>>& items = copy;
    CHECK_TYPE(copy[e[0]], std::span<const int>);
    CHECK(listed(copy[e[0]]) == Ints{0, 1, 2} && listed(copy[e[1]]) == Ints{3, 8});
    CHECK(copy[e[3]].empty() && ascending(copy.targets()) == Entities{e[0], e[1], e[2]});
    CHECK(items.size() == 6 && copy.begin()->target == e[0] && (copy.end() - 1)->message == 8);
    hits.clear();
    CHECK(hits.empty() && hits.targets().empty() && hits[e[0]].empty());
}

void contests() {
    static_assert(std::is_same_v<Hunt::Item, weft::Bid<Entity>>);
    static_assert(std::is_same_v<weft::Bid<Entity>, weft::Bid<Entity, double>>);
    static_assert(std::is_same_v<weft::Contest<int, float>::Item, weft::Bid<int, float>>);
    Scene scene;
    const Entities& e = scene.e;
    weft::Bid<std::string, int> bid{.target = "vase", .bidder = e[1], .priority = 5};
    const auto& [target, bidder, priority] = bid;
    CHECK(target == "vase" && bidder == e[1] && priority == 5);
    CHECK(weft::Bid<int>{1, e[0]}.priority == 0);
    FieldCounter fields;
    bid.serialize(fields);
    CHECK(fields.count == 3);

    scene.world.iterate(
        [&](Entity self, const Number& n, Sender<Hunt> hunt, Sender<Auction> auction) {
            hunt.send({e[0], self, n.value == 0 ? std::numeric_limits<double>::quiet_NaN() : 1});
            auction.send({"lamp", self, n.value});
        });
    const Hunt& hunt = scene.world.resource<Hunt>();
    CHECK(hunt.winner(e[0]) == e[1] && !hunt.winner(e[1]) && hunt.winning_bid(e[1]) == nullptr);
    CHECK_TYPE(hunt.winning_bid(e[0]), const weft::Bid<Entity>*);

    Auction& auction = scene.world.resource<Auction>();
    auction.send(bid);
    const Auction copy = passed_around(auction);
    const weft::SentItems<Auction::Item>& items = copy;
    CHECK(copy.winning_bid("lamp")->priority == 3 && copy.winner("vase") == e[1]);
    CHECK(items.size() == 5 && copy.begin()->bidder == e[0] && (copy.end() - 1)->priority == 5);
    auction.clear();
    CHECK(auction.empty() && !auction.winner("vase"));
}

} // namespace

int main() {
    use_everyday_names();
    boxes();
    grids();
    groups();
    reordering();
    random_numbers();
    events();
    mailboxes();
    contests();
    return release::exit_status();
}
