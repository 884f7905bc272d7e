#include "support/fixtures.hpp"

#include <cmath>

namespace test {

namespace {

int number_of(const Number& n) {
    return n.value;
}

/// Three tables, and a set that is dense in some blocks and sparse in others.
IdSet fill_unevenly(World& world, int count) {
    for (int i = 0; i < count; ++i) {
        const Speed speed{1.0F / static_cast<float>(i + 1)};
        if (i % 50 == 0) {
            world.insert(Number{i}, speed, Frozen{});
        } else if (i % 7 == 0) {
            world.insert(Number{i}, speed, Mortal{});
        } else {
            world.insert(Number{i}, speed);
        }
    }
    world.insert_all();
    return where(world, [](int n) { return n < 3000 || n % 5 < 2; });
}

} // namespace

TEST_CASE("a query's modifiers return a new one") {
    World world = make_world();
    fill_unevenly(world, 100);
    const weft::Query all = world.query();
    const weft::Query plain = all.without<Frozen, Mortal>();
    const IdSet low = where(world, [](int n) { return n < 50; });
    CHECK(all.count() == 100);
    CHECK(all.with<Number, Frozen>().collect(number_of) == std::vector{0, 50});
    CHECK(all.with(world.get_key_for<Frozen>()).in(low).collect(number_of) == std::vector{0});
    CHECK(plain.in(low).in(where(world, [](int n) { return n > 46; })).collect(number_of) ==
          std::vector{47, 48});
    CHECK(plain.ids() == plain.each([](const Speed&) { return true; }));
    CHECK(plain.in(IdSet{}).count() == 0);
    CHECK(all.with<Frozen>().each([](const Health&) { return true; }).empty());
}

TEST_CASE("a query follows its world, and says when that is gone") {
    auto world = std::make_unique<World>(make_world());
    const weft::Query query = world->query().in(populate(*world, 5));
    world = std::make_unique<World>(std::move(*world));
    world->remove(where(*world, [](int n) { return n == 0; }));
    CHECK(query.count() == 4);

    World other = make_world();
    check_error([&] { static_cast<void>(query.with(other.get_key_for<Number>())); },
                {"another world"});
    check_error([&] { static_cast<void>(query.in(populate(other, 1))); }, {"another world"});
    world.reset();
    check_error([&] { query.each([] {}); }, {"Query", "destroyed"});
}

TEST_CASE("a serial pass stays on its caller, in storage order, and may be mutable") {
    World world = builder().shake().build();
    const IdSet set = fill_unevenly(world, 5000);
    std::vector<int> seen;
    const auto caller = std::this_thread::get_id();
    const IdSet alternate =
        world.query().in(set).serial().each([&, flip = false](const Number& n) mutable {
            seen.push_back(std::this_thread::get_id() == caller ? n.value : -1);
            return flip = !flip;
        });
    CHECK(seen == numbers(world, set));
    CHECK(alternate.size() == (set.size() + 1) / 2);
}

TEST_CASE("sorted_by is stable, puts NaN last, and requires what its key does") {
    World world = make_world();
    for (int i = 0; const float key : {2.0F, NAN, 1.0F, 2.0F, 1.0F, NAN}) {
        world.spawn(Number{i++}, Speed{key});
    }
    world.spawn(Number{99});
    const auto query = world.query().sorted_by([](const Speed& s) { return s.value; });
    std::vector<int> seen;
    const IdSet first_two =
        query.each([&](const Number& n) { return seen.push_back(n.value), seen.size() <= 2; });
    CHECK(seen == std::vector{2, 4, 0, 3, 1, 5});
    CHECK(numbers(world, first_two) == std::vector{2, 4});
    CHECK(query.collect(number_of) == seen);
    CHECK(query.count() == 6);
    CHECK(query.in(first_two).collect(number_of) == std::vector{2, 4});
}

TEST_CASE("a long sorted pass keeps ties in storage order, on its caller") {
    World world = make_world();
    populate(world, 5000);
    std::vector<int> seen;
    world.query()
        .sorted_by([](const Number& n) { return n.value % 3; })
        .each([&, caller = std::this_thread::get_id()](const Number& n) {
            seen.push_back(std::this_thread::get_id() == caller ? n.value : -1);
        });
    std::vector<int> expected = sequence(5000);
    std::ranges::stable_sort(expected, {}, [](int n) { return n % 3; });
    CHECK(seen == expected);
}

TEST_CASE("three collects with one query line up") {
    struct NoDefault {
        explicit NoDefault(int v) : value(v) {}
        const int value;
    };
    World world = make_world();
    const IdSet set = fill_unevenly(world, GENERATE(0, 40, 100'000));
    const weft::Query query = world.query().in(set);
    const std::vector<int> values = query.collect(number_of);
    CHECK((values == numbers(world, set)));
    CHECK((query.collect([](Entity e) { return e; }) == handles(set)));
    CHECK(std::ranges::equal(query.collect([](const Number& n) { return n.value % 2 == 0; }),
                             values, [](bool even, int n) { return even == (n % 2 == 0); }));
    CHECK(std::ranges::equal(query.collect([](const Number& n) { return NoDefault(n.value); }),
                             values, {}, &NoDefault::value));
}

TEST_CASE("reduce gives the same bits on any thread count, and keeps the order") {
    const int count = GENERATE(0, 1, 37, 100'000);
    const auto sums = [&](const weft::Builder& b) {
        World world = b.build();
        const IdSet set = fill_unevenly(world, count);
        const auto speed = [](const Speed& s) { return s.value; };
        const auto letter = [](const Number& n) {
            return std::string(1, char('a' + n.value % 26));
        };
        const std::vector<std::string> letters = world.query().in(set).collect(letter);
        std::string expected = ">";
        for (const std::string& one : letters) {
            expected += one;
        }
        CHECK((world.query().in(set).reduce(std::string(">"), letter, std::plus{}) == expected));
        CHECK(world.query().reduce(10L, number_of, std::plus{}) ==
              10 + long{count} * (count - 1) / 2);
        const float sum = world.query().reduce(0.0F, speed, std::plus{});
        CHECK(world.query().serial().reduce(0.0F, speed, std::plus{}) == sum);
        return std::pair{sum, world.query().in(set).reduce(0.0F, speed, std::plus{})};
    };
    const auto serial = sums(builder(1));
    CHECK(sums(builder()) == serial);
    CHECK(sums(builder().shake()) == serial);
}

TEST_CASE("if combine throws at the very end, what the pass staged is dropped") {
    World world = make_world();
    populate(world, 1);
    const auto stage_one = [&](const Number&) { return world.insert(), 1; };
    CHECK_THROWS_AS(
        world.query().reduce(0, stage_one, [](int, int) -> int { throw std::exception(); }),
        std::exception);
    CHECK(world.insert_all().empty());
}

TEST_CASE("spans cover the matching rows once, cut at the same places on any thread count") {
    const auto lengths = [](const weft::Builder& b) {
        World world = b.build();
        const IdSet set = fill_unevenly(world, 20'000);
        world.attach(everyone(world), Health{});
        const auto add_length = [](std::span<Health> h, std::span<const Entity> e,
                                   std::span<const Number> n) {
            for (Health& health : h) {
                health.now += int(e.size() + n.size()) / 2;
            }
        };
        world.query().in(set).spans(add_length);
        CHECK(world.iterate([](const Health& h) { return h.now > 0; }) == set);
        world.query().spans(add_length);
        CHECK(world.iterate([](const Health& h) { return h.now == 0 || h.now > 2048; }).empty());
        return world.query().collect([](const Health& h) { return h.now; });
    };
    const std::vector<int> serial = lengths(builder(1));
    CHECK(std::ranges::max(serial) == 2048);
    CHECK((lengths(builder().shake()) == serial));
}

TEST_CASE("filters narrow every call of a query, in the order they were given") {
    World world = make_world();
    const IdSet healthy = populate(world, 3000, Health{});
    populate(world, 100);
    std::atomic<int> asked = 0;
    const weft::Query query =
        world.query()
            .filter([](const Number& n, const Health&) { return n.value % 3 == 0; })
            .filter([&](const Number& n) { return ++asked, n.value % 2 == 0; });
    const std::vector<int> expected = sequence(3000, [](int n) { return n % 6 == 0; });
    const auto number = [](const Number& n) { return n.value; };

    CHECK(query.count() == expected.size());
    CHECK(asked == 1000);
    CHECK(numbers(world, query.ids()) == expected);
    CHECK(query.each([] { return true; }) == query.ids());
    CHECK(query.collect(number) == expected);
    CHECK(query.sorted_by([](const Number& n) { return -n.value; }).collect(number) ==
          std::vector(expected.rbegin(), expected.rend()));
    CHECK(query.reduce(
              0, [] { return 1; }, std::plus{}) == 500);
    CHECK(query.in(everyone(world) - healthy).count() == 0);
    check_error([&] { world.iterate([&] { static_cast<void>(query.count()); }); },
                {"inside the closure"});
}

TEST_CASE("what a filter stages comes first, and is dropped if the pass throws") {
    World world = make_world();
    populate(world, 2, Frozen{});
    const weft::Query query =
        world.query().with<Frozen>().filter([](const Number& n, weft::Stage stage) {
            stage.insert(Number{10 + n.value});
            return true;
        });
    check_error([&] { query.each([] { throw weft::Error("no"); }); }, {"no"});
    query.each([](const Number& n, weft::Stage stage) { stage.insert(Number{20 + n.value}); });
    CHECK(numbers(world, world.insert_all()) == std::vector{10, 11, 20, 21});
}

TEST_CASE("range-for, first and find follow the query's order") {
    World world = make_world();
    const IdSet warm = populate(world, 3000);
    const std::vector<Entity> all = handles(warm | populate(world, 5, Frozen{}));
    const auto odd = [](const Number& n) { return n.value % 2 == 1; };
    const weft::Query plain = world.query().with<Number>();
    const weft::Query late = plain.in(where(world, [](int n) { return n > 2000; }));
    const weft::SerialQuery falling = plain.sorted_by([](const Number& n) { return -n.value; });
    const auto handle = [](Entity e) { return e; };

    CHECK(std::vector(plain.begin(), plain.end()) == all);
    CHECK(std::vector(falling.begin(), falling.end()) == falling.collect(handle));
    CHECK(world.select(plain.filter(odd)) == plain.filter(odd).ids());
    CHECK(plain.first() == all[0]);
    CHECK(late.first() == all[2001]);
    CHECK(falling.first() == all[2999]);
    CHECK(plain.filter(odd).first() == all[1]);
    CHECK(plain.with<Speed>().first() == Entity{});
    CHECK(falling.with<Speed>().first() == Entity{});

    int asked = 0;
    CHECK(plain.find([&](const Number& n) { return ++asked, n.value == 3; }) == all[3]);
    CHECK(asked == 4);
    CHECK(plain.find([](Entity, const Number& n, const Frozen&) { return n.value == 3; }) ==
          all[3003]);
    CHECK(late.find([](const Number& n) { return n.value % 7 == 0; }) == all[2002]);
    CHECK(falling.find([](const Number& n) { return n.value % 7 == 0; }) == all[2996]);
    CHECK(plain.find([] { return false; }) == Entity{});

    for (const Entity e : world.query().without<Frozen>()) {
        world.remove(e);
        world.spawn(Number{});
    }
    CHECK(world.size() == all.size());
}

TEST_CASE("collect_into replaces a vector's contents, and keeps its memory") {
    World world = make_world();
    populate(world, 5);
    std::vector<int> values(9, 9);
    const int* const memory = values.data();
    world.query().collect_into(values, [](const Number& n) { return n.value; });
    CHECK((values == sequence(5) && values.data() == memory));
}

} // namespace test
