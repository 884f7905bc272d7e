// Types that are stored with no declaration.

#include "io/support.hpp"

#include <weft/sim.hpp>

#include <cereal/types/memory.hpp>
#include <cereal/types/unordered_map.hpp>

#include <list>
#include <set>
#include <unordered_map>

namespace test {

namespace {

struct Bag {
    std::unordered_map<int, std::string> items;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(items);
    }
};

struct Purse {
    std::shared_ptr<int> coins;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(coins);
    }
};

struct Assorted {
    std::vector<bool> bits;
    std::list<std::u32string> lines;
    std::multimap<std::string, int> index;
    std::set<std::tuple<int, std::string>> pairs;
    std::array<std::string, 2> sides;
    std::optional<std::optional<int>> twice;
    std::variant<int, float, int> either;

    friend bool operator==(const Assorted&, const Assorted&) = default;
};

/// Sends a world through a snapshot, a file or a pack.
World copied(const weft::Builder& builder, World& world, int way,
             const std::filesystem::path& file) {
    World copy = builder.build();
    if (way == 0) {
        weft::restore(copy, weft::snapshot(world));
    } else if (way == 1) {
        weft::save(world, file);
        weft::load(copy, file);
    } else {
        weft::merge(copy, weft::pack(world, everyone(world)));
    }
    return copy;
}

} // namespace

TEST_CASE_METHOD(Folder, "the standard containers come back as they were") {
    const weft::Builder builder = weft::Builder().with<Assorted>();
    Assorted value{{true, false, true},
                   {U"a", U""},
                   {{"k", 2}, {"k", 1}, {"a", 3}},
                   {{1, "x"}},
                   {"left", ""},
                   {},
                   {}};
    value.twice.emplace();
    value.either.emplace<2>(7);
    World world = builder.build();
    const Entity e = world.spawn(value);
    World copy = copied(builder, world, GENERATE(0, 1, 2), file);
    CHECK(copy.get<Assorted>(e) == value);
    CHECK(weft::hash(copy) == weft::hash(world));
}

TEST_CASE_METHOD(Folder, "fields, channels and generators need no storage mode") {
    struct Scent : weft::Field<2, Point> {
        using Field::Field;
    };
    struct Dice {
        weft::Rng rng;
    };
    weft::Builder builder;
    builder.resource<Scent>("scent").resource<weft::Mailbox<Skill>>("mail").with<Dice>();
    builder.resource<weft::Contest<Scent::Cell>>("bids").resource<weft::Events<Flag>>("pings");
    World world = builder.build();
    const Entity e = world.spawn(Dice{weft::Rng(1, 2, 3)});
    world.get<Dice>(e).rng();
    world.resource<Scent>() = Scent({3, 2}, weft::Edges::periodic, {1, 2});
    world.resource<weft::Mailbox<Skill>>().send(e, {"swim", {}});
    world.resource<weft::Contest<Scent::Cell>>().send({1, 1}, e, 2);
    world.resource<weft::Events<Flag>>().send({});

    World copy = copied(builder, world, GENERATE(0, 1), file);
    CHECK(weft::hash(copy) == weft::hash(world));
    CHECK(copy.resource<Scent>().get({-1, -1}).y == 2);
    CHECK(copy.resource<weft::Mailbox<Skill>>()[e][0].name == "swim");
    CHECK(copy.resource<weft::Contest<Scent::Cell>>().winner({1, 1}) == e);
    CHECK(copy.resource<weft::Events<Flag>>().size() == 1);
    CHECK(copy.get<Dice>(e).rng() == world.get<Dice>(e).rng());

    weft::save(world, file);
    World deeper = weft::Builder().resource<weft::Field<3, Point>>("scent").with<Dice>().build();
    check_error(
        [&] {
            weft::load(deeper, file, weft::Conversions().drop("mail").drop("bids").drop("pings"));
        },
        {"'scent'"});
}

TEST_CASE("what an optional or a variant once held is in no hash") {
    struct Aim {
        std::optional<int> at;
        std::variant<char, std::uint64_t> order;
    };
    const bool is_plain = GENERATE(false, true);
    const auto play = [&](int earlier) {
        weft::Builder builder;
        World world =
            (is_plain ? builder.with<Aim>("aim", weft::plain) : builder.with<Aim>("aim")).build();
        world.spawn(Aim{earlier, std::uint64_t(earlier) << 20});
        world.iterate([](Aim& aim) { aim.at.reset(), aim.order = 'a'; });
        return weft::hash(world);
    };
    CHECK(play(1) == play(2));
}

TEST_CASE_METHOD(Folder, "an unordered map has one hash in any order, and keeps the order it has") {
    weft::Builder builder;
    GENERATE(false, true) ? builder.with<Bag>("bag", weft::serialized) : builder.with<Bag>("bag");
    std::array<World, 2> worlds{builder.build(), builder.build()};
    Entity e;
    for (int side = 0; side < 2; ++side) {
        Bag bag;
        bag.items.reserve(side == 0 ? 0 : 1000);
        for (int i = 0; i < 50; ++i) {
            const int key = 37 * (side == 0 ? i : 49 - i);
            bag.items[key] = std::to_string(key);
        }
        e = worlds[std::size_t(side)].spawn(std::move(bag));
    }
    CHECK(weft::hash(worlds[0]) == weft::hash(worlds[1]));

    const auto order_after_more = [&](World& world) {
        auto& items = world.get<Bag>(e).items;
        for (int key = 1; key < 30; ++key) {
            items[key];
        }
        return std::vector<std::pair<int, std::string>>(items.begin(), items.end());
    };
    const int way = GENERATE(0, 1, 2);
    for (World& world : worlds) {
        World copy = copied(builder, world, way, file);
        CHECK(weft::hash(copy) == weft::hash(world));
        CHECK(order_after_more(copy) == order_after_more(world));
    }
}

TEST_CASE_METHOD(Folder, "an object that values share comes back as one") {
    weft::Builder builder = weft::Builder().with<Purse>("purse", weft::serialized).with<Flag>();
    builder.resource<Purse>("bank", weft::serialized);
    World world = builder.build();
    const auto coins = world.resource<Purse>().coins = std::make_shared<int>(10);
    const std::array all{world.spawn(Purse{coins}), world.spawn(Purse{std::make_shared<int>(10)}),
                         world.spawn(Purse{coins}, Flag{})};
    const int way = GENERATE(0, 1, 2);
    World copy = copied(builder, world, way, file);
    *copy.get<Purse>(all[0]).coins -= 3;
    CHECK((*copy.get<Purse>(all[1]).coins == 10 && *copy.get<Purse>(all[2]).coins == 7));
    CHECK((way == 2 || *copy.resource<Purse>().coins == 7));

    const std::uint64_t shared = weft::hash(world);
    world.get<Purse>(all[2]).coins = std::make_shared<int>(10);
    CHECK(weft::hash(world) != shared);
}

TEST_CASE("diff names the member, and both values") {
    const auto differs = [](const std::function<void(Unit&)>& change) {
        std::array worlds{sample::builder(1).build(), sample::builder(1).build()};
        Unit unit;
        unit.at = {150, 0};
        unit.name = "Ann";
        unit.squad = {{}, {}};
        unit.order = Point{};
        unit.grudges[{}] = 1;
        worlds[0].spawn(unit);
        change(unit);
        worlds[1].spawn(unit);
        const weft::Difference found = weft::diff(worlds[0], worlds[1]).value();
        CHECK(found.message.starts_with("unit." + found.member + " of entity 0v1 differs: "));
        return found.member + found.message.substr(found.message.find(':'));
    };
    const Entity some = Entity::from_bits(std::uint64_t{2} << 32 | 7);
    CHECK(differs([](Unit& u) { u.at.x = 151; }) == "at.x: 150 and 151");
    CHECK(differs([](Unit& u) { u.at.y = -0.0F; }) == "at.y: 0 and -0");
    CHECK(differs([](Unit& u) { u.name = "A\"n"; }) == R"(name: "Ann" and "A\"n")");
    CHECK(differs([&](Unit& u) { u.squad[1] = some; }) == "squad[1]: null and 7v2");
    CHECK(differs([](Unit& u) { u.squad.pop_back(); }) == "squad: [null, null] and [null]");
    CHECK(differs([&](Unit& u) { u.boss = some; }) == "boss: none and 7v2");
    CHECK(differs([](Unit& u) { u.mood = Mood::cross; }) == "mood: calm and cross");
    CHECK(differs([](Unit& u) { u.order = Point{0, 0.1F}; }) == "order.Point.y: 0 and 0.1");
    CHECK(differs([](Unit& u) { u.order = {}; }) == "order: Point {x: 0, y: 0} and monostate {}");
    CHECK(differs([](Unit& u) { u.grudges[{}] = 2; }) == "grudges[null]: 1 and 2");
}

TEST_CASE_METHOD(Folder, "a value that nests too deep to be read back is not written") {
    World world = weft::Builder().with<Skill>().build();
    Skill* leaf = &world.get<Skill>(world.spawn(Skill{}));
    for (int depth = 1; depth < 500; ++depth) {
        leaf = &leaf->leads_to.emplace_back();
    }
    weft::save(world, file);
    World copy = weft::Builder().with<Skill>().build();
    weft::load(copy, file);
    CHECK(weft::hash(copy) == weft::hash(world));
    leaf->leads_to.emplace_back();
    check_error([&] { weft::save(world, file); }, {"1,000 deep"});
}

TEST_CASE_METHOD(Folder, "an export by members names the one that it cannot see") {
    World world = weft::Builder().with<Purse>("purse").with<Flag>().build();
    check_error([&] { weft::export_csv<Purse>(world.query(), file); }, {"purse.coins", "closure"});
    check_error([&] { weft::export_npy<Flag>(world.query(), file); }, {"no members"});
    CHECK(file_count() == 0);
}

} // namespace test
