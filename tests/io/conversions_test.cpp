// A later version of a program opens the files of an earlier one.

#include "io/support.hpp"

#include <set>

namespace test {

namespace {

namespace first {
enum class Mood { calm, cross, sad };
struct Walk {
    float speed;
};
struct Idle {};
struct Hero {
    int hp;
    float x, y;
    std::string cache;
    Mood mood;
    std::variant<Idle, Walk> state;
    std::vector<Point> path;
};
struct Stats {
    int strength;
    float hunger;
};
} // namespace first

// clang-format off
#define TEN(prefix) prefix##0, prefix##1, prefix##2, prefix##3, prefix##4, prefix##5, prefix##6, prefix##7, prefix##8, prefix##9
#define HUNDRED(p) TEN(p##0), TEN(p##1), TEN(p##2), TEN(p##3), TEN(p##4), TEN(p##5), TEN(p##6), TEN(p##7), TEN(p##8), TEN(p##9)
enum class OldItem { HUNDRED(a), HUNDRED(b), HUNDRED(c), potion };
enum class NewItem : std::uint16_t { HUNDRED(a), HUNDRED(b), HUNDRED(c), ether, potion };
#undef HUNDRED
#undef TEN
// clang-format on

template <int>
struct School {
    struct State {
        int level;
    };
};

namespace second {
enum class Mood : std::uint8_t { happy, angry, calm };
struct Walk {
    double speed;
};
struct Idle {};
struct Stop {
    float y, x;
    int wait = 3;
};
struct Hero {
    Mood mood = Mood::happy;
    std::variant<Walk, int, Idle> state;
    Point at;
    std::int64_t health;
    std::string title = "sir";
    std::vector<Stop> path;
};
struct Stats {
    int might;
    std::string hunger;
};
} // namespace second

struct Strength {
    int value;
};
struct Hunger {
    std::string text;
};

/// Saves a world with one value, and loads it into one that has the type `New` under that name.
template <class New, class Old>
New upgraded(const Folder& folder, const Old& value, const weft::Conversions& conversions = {}) {
    World old = weft::Builder().with<Old>("it").build();
    const Entity e = old.spawn(value);
    weft::save(old, folder.file);
    World world = weft::Builder().with<New>("it").build();
    weft::load(world, folder.file, conversions);
    New loaded = world.get<New>(e);

    const std::uint64_t hash = weft::hash(world); // The same call reads a new file too.
    weft::save(world, folder.file);
    weft::load(world, folder.file, conversions);
    CHECK(weft::hash(world) == hash);
    return loaded;
}

template <class T>
struct One {
    T value;
};

} // namespace

TEST_CASE_METHOD(Folder, "each change to a struct is loaded, or named until it is explained") {
    first::Hero old{70, 1, 2, "junk", first::Mood::cross, first::Walk{0.5F}, {{3, 4}}};
    weft::Conversions conversions;
    const auto load = [&] { return upgraded<second::Hero>(*this, old, conversions); };
    check_error(load, {"'it.hp'", "gone"});
    conversions.rename("it.hp", "it.life");
    check_error(load, {"'it.hp'", "'it.life'"});
    conversions.rename("it.life", "it.health").rename("it.x", "it.at.x").rename("it.y", "it.at.y");
    check_error(load, {"'it.cache'", "gone"});
    conversions.drop("it.cache");
    check_error(load, {"'it.mood'", "'cross'"});
    conversions.rename("it.mood.cross", "it.mood.angry");

    const second::Hero hero = load();
    CHECK((hero.health == 70 && hero.at.x == 1 && hero.at.y == 2 && hero.title == "sir"));
    CHECK((hero.mood == second::Mood::angry && std::get<second::Walk>(hero.state).speed == 0.5));
    CHECK((hero.path.at(0).x == 3 && hero.path[0].y == 4 && hero.path[0].wait == 3));

    old.mood = first::Mood::sad;
    old.state = first::Idle{};
    conversions.drop("it.mood.sad");
    CHECK((load().mood == second::Mood::happy && load().state.index() == 2));
    old.mood = static_cast<first::Mood>(77);
    check_error(load, {"'it.mood'", "77", "no name"});
}

TEST_CASE_METHOD(Folder, "a value loads into another type only if that holds it exactly") {
    const auto as = [&]<class New, class Old>(const New& /*type*/, const Old& value) {
        return upgraded<One<New>>(*this, One<Old>{value}).value;
    };
    CHECK(as(std::int64_t{}, std::int8_t{-5}) == -5);
    CHECK(as(std::uint8_t{}, 255) == 255);
    CHECK(as(0.0, 0.1F) == double{0.1F});
    CHECK(as(0, 3.0) == 3);
    CHECK(as(std::set<long long>{}, std::vector{2, 1}) == std::set<long long>{1, 2});
    CHECK(as(std::array<int, 3>{}, std::array<short, 2>{1, 2}) == std::array{1, 2, 0});
    const std::initializer_list<const char*> named{"'it.value'", "Conversions"};
    check_error([&] { as(std::uint8_t{}, 256); }, {"'it.value'", "256", "u8"});
    check_error([&] { as(0U, -1); }, named);
    check_error([&] { as(0.0F, 0.1); }, named);
    check_error([&] { as(0.0F, 1e300); }, named);
    check_error([&] { as(0.0F, 16'777'217); }, named);
    check_error([&] { as(0.0, ~std::uint64_t{0}); }, named);
    check_error([&] { as(0, 0.5); }, named);
    check_error([&] { as(std::int64_t{}, 0x1p63); }, named);
    check_error([&] { as(false, 2); }, named);
    check_error([&] { as(std::uint64_t{}, Entity{}); }, named);
    check_error([&] { as(std::string(), 1); }, named);
    check_error([&] { as(std::set<int>{}, std::vector{1, 1}); }, named);
    check_error([&] { as(std::array<int, 1>{}, std::array{1, 2}); }, named);
    check_error([&] { as(std::variant<int>{}, std::variant<int, float>{1.0F}); },
                {"'it.value'", "'f32'"});
}

TEST_CASE_METHOD(Folder, "a tag can gain members, and lose them") {
    CHECK(upgraded<Cache>(*this, Flag{}).value == 7);
    check_error([&] { upgraded<Flag>(*this, Cache{}); }, {"'it.value'", "gone"});
    upgraded<Flag>(*this, Cache{}, weft::Conversions().drop("it.value"));
}

TEST_CASE_METHOD(Folder, "a renamed member of a recursive type is renamed at every depth") {
    struct Talent {
        std::vector<Talent> leads_to;
        std::string title;
    };
    const Talent talent = upgraded<Talent>(*this, Skill{"a", {{"b", {{"c", {}}}}}},
                                           weft::Conversions().rename("it.name", "it.title"));
    CHECK(talent.leads_to.at(0).leads_to.at(0).title == "c");
}

TEST_CASE_METHOD(Folder, "conversions chain, and split a type wherever its values are") {
    const auto save = [&]<class Stats>(const Stats& stats) {
        World old = weft::Builder().with<Stats>("stats").template resource<Stats>("best").build();
        old.resource<Stats>() = stats;
        old.stage().attach(old.spawn(stats), stats);
        old.insert(stats);
        weft::save(old, file);
    };
    GENERATE(false, true) ? save(first::Stats{7, 3}) : save(second::Stats{7, "3"});

    weft::Conversions conversions;
    const auto to_second = [](const first::Stats& s) {
        return second::Stats{s.strength, std::to_string(int(s.hunger))};
    };
    conversions.rename("best", "stats").convert("stats", to_second);
    if (GENERATE(false, true)) {
        conversions.convert("stats", [](second::Stats s) {
            return std::tuple{Strength{s.might}, Hunger{std::move(s.hunger)}, Flag{}};
        });
    } else {
        conversions.convert("stats", [](const second::Stats& s) { return Strength{s.might}; });
        conversions.convert("stats", [](const second::Stats& s) {
            return std::pair{Hunger{s.hunger}, Flag{}};
        });
    }

    weft::Builder builder = weft::Builder().with<Strength>().toggled<Hunger>().with<Flag>();
    World world = builder.resource<Strength>().resource<Hunger>().resource<Flag>().build();
    weft::load(world, file, conversions);
    world.insert_all();
    validate(world);
    CHECK(world
              .iterate([](const Strength& s, const Hunger& h, const Flag&) {
                  return s.value == 7 && h.text == "3";
              })
              .size() == 2);
    CHECK((world.resource<Strength>().value == 7 && world.resource<Hunger>().text == "3"));
}

TEST_CASE_METHOD(Folder, "a conversion that fits a changed type under another name is refused") {
    struct Deep {
        float x, y, z;
    };
    const auto lift = [](Point p) { return Deep{p.x, 0, p.y}; };
    const auto load = [&](const weft::Conversions& conversions) {
        return upgraded<Deep>(*this, Point{1, 2}, conversions);
    };
    CHECK(load(weft::Conversions().convert("it", lift)).z == 2);
    check_error([&] { load(weft::Conversions().convert("ti", lift)); }, {"'ti'", "convert 'it'"});

    weft::Conversions chain;
    chain.convert("ti", [](Point p) { return One<Point>{p}; });
    chain.convert("it", [&](One<Point> p) { return lift(p.value); });
    check_error([&] { load(chain); }, {"'ti'", "convert 'it'"});

    const auto unrelated = [](Point p) { return Strength{static_cast<int>(p.x)}; };
    CHECK(load(weft::Conversions().convert("older", unrelated)).y == 2);
}

TEST_CASE_METHOD(Folder, "conversions that lead nowhere are refused") {
    const first::Stats stats{7, 3};
    const auto load = [&](const weft::Conversions& conversions) {
        return [=, this] { upgraded<Strength>(*this, stats, conversions); };
    };
    const auto strength = [](first::Stats s) { return Strength{s.strength}; };
    const auto hunger = [](first::Stats) { return Hunger{}; };
    CHECK(upgraded<Strength>(*this, stats, weft::Conversions().convert("it", strength)).value == 7);
    check_error(load(weft::Conversions().convert("it", strength).convert("it", strength)),
                {"several conversions"});
    check_error(load(weft::Conversions().convert("it", hunger)), {"Hunger", "no other conversion"});
    check_error(load(weft::Conversions()
                         .convert("it", hunger)
                         .convert("x", [](const Hunger&) { return first::Stats{}; })),
                {"circle"});
    check_error(load(weft::Conversions().rename("it", "that")), {"'it'", "'that'", "unknown"});
    check_error(
        load(weft::Conversions().rename("it.strength", "it.value").rename("it.hunger", "it.value")),
        {"'it.hunger'", "both become"});
}

TEST_CASE_METHOD(Folder, "enumerators are matched by name for as long as they have no gap") {
    World old = weft::Builder().with<OldItem>("item").build();
    const Entity e = old.spawn(OldItem::potion);
    weft::save(old, file);
    World world = weft::Builder().with<NewItem>("item").build();
    weft::load(world, file);
    CHECK(world.get<NewItem>(e) == NewItem::potion);
}

TEST_CASE_METHOD(Folder, "alternatives of one name are told apart by their scopes") {
    using Old = std::variant<School<1>::State, School<2>::State>;
    using New = std::variant<School<3>::State, School<1>::State, School<2>::State>;
    World old = weft::Builder().with<Old>("skill").build();
    const Entity e = old.spawn(Old(School<1>::State{7}));
    weft::save(old, file);
    World world = weft::Builder().with<New>("skill").build();
    weft::load(world, file);
    CHECK(std::get<School<1>::State>(world.get<New>(e)).level == 7);
}

TEST_CASE_METHOD(Folder, "a drop for old files leaves a member that has taken the name anew") {
    World world = weft::Builder().with<first::Stats>("stats").build();
    const Entity e = world.spawn(first::Stats{6, 0});
    weft::save(world, file);
    weft::load(world, file, weft::Conversions().drop("stats.strength"));
    CHECK(world.get<first::Stats>(e).strength == 6);
}

} // namespace test
