#include "support/fixtures.hpp"

#include <weft/bulk.hpp>
#include <weft/get_or_create.hpp>
#include <weft/lookup.hpp>

#include <stdexcept>

namespace test {

TEST_CASE("spawn_n creates entities in the order of their numbers") {
    const int count = GENERATE(0, 1, 200'000);
    World world = make_world();
    world.remove(populate(world, 1000)); // Some slots are recycled.
    const IdSet born = weft::spawn_n(world, std::size_t(count), [&](std::size_t i) {
        world.insert(Number{int(i)});
        return std::tuple{Health{-int(i)}, Frozen{}, Number{int(i)}};
    });
    validate(world);
    CHECK((numbers(world, born) == sequence(count)));
    CHECK(world.iterate(
              [](const Number& n, const Health& h, Frozen&) { return n.value == -h.now; }) == born);
    CHECK((numbers(world, world.insert_all()) == sequence(count)));
    CHECK(numbers(world, weft::spawn_n(world, 2, [](std::size_t i) { return Number{int(i)}; })) ==
          sequence(2));
}

TEST_CASE("if a generator throws, no entity is created") {
    World world = make_world();
    const auto fail = [](const auto& value) {
        return
            [=](std::size_t i) { return i == 30'000 ? throw std::range_error("planted") : value; };
    };
    CHECK_THROWS_AS(weft::spawn_n(world, 50'000, fail(Number{})), std::range_error);
    CHECK_THROWS_AS(weft::spawn_n(world, 50'000, fail(Counted{})), std::range_error);
    check_error(
        [&] { weft::spawn_n(world, 1, [&](std::size_t) { return world.spawn(), Number{}; }); },
        {"spawn_n"});
    check_error([&] { weft::spawn_n(world, ~std::size_t{0}, fail(Number{})); }, {"at most"});
    CHECK(Counted::living == 0);
    CHECK(world.stats().tables == 0);
    validate(world);
}

TEST_CASE("spawn_from copies existing data, and refuses lengths that differ") {
    World world = builder().with<std::string>().build();
    const std::array values{Number{4}, Number{5}};
    const std::vector<std::string> names{"four", "five"};
    const IdSet born = weft::spawn_from(world, std::span(values), names);
    CHECK(numbers(world, born) == std::vector{4, 5});
    CHECK(world.query().collect([](const std::string& s) { return s; }) == names);
    check_error([&] { weft::spawn_from(world, values, std::vector<Health>(3)); },
                {"2 of test::Number", "3 of test::Health"});
}

TEST_CASE("clone copies every component of its template") {
    World world = make_world();
    const Entity plain = world.spawn(Number{7}, Mortal{});
    const IdSet clones = weft::clone(world, plain, 100'000);
    CHECK(clones.size() == 100'000);
    CHECK(world.iterate([](const Number& n, Mortal&) { return n.value == 7; }).size() == 100'001);

    const Entity owner = world.spawn(Number{8}, Counted{9});
    check_error([&] { weft::clone(world, owner, 3); }, {"clone<test::Counted>"});
    CHECK(world.get<Counted>(*weft::clone<Counted>(world, owner, 3).begin()).value == 9);
    CHECK(Counted::living == 4);
    check_error([&] { weft::clone(world, Entity{}, 1); }, {"null entity"});
    validate(world);
}

TEST_CASE("get_or_create keeps a value that is there") {
    World world = make_world();
    const Entity e = world.spawn();
    weft::get_or_create(world, e, Health{5}).now += 1;
    CHECK(weft::get_or_create<Health>(world, e).now == 6);
    world.remove(e);
    check_error([&] { weft::get_or_create<Health>(world, e); }, {"Health", "dead"});
}

TEST_CASE("lookup copies the values of a span of handles, and skips those that have none") {
    World world = make_world();
    std::vector<Entity> wanted = handles(populate(world, 50'000));
    std::reverse(wanted.begin(), wanted.end());
    world.remove(wanted[1]);
    wanted[2] = world.spawn();
    wanted[3] = Entity{};

    std::vector found(wanted.size(), Number{-1});
    CHECK(weft::lookup(world, wanted, found) == 49'997);
    std::size_t right = 0;
    for (int i = 0; const Number n : found) {
        right += n.value == (i >= 1 && i <= 3 ? -1 : 49'999 - i) ? 1U : 0U;
        ++i;
    }
    CHECK(right == 50'000);
    check_error([&] { weft::lookup(world, wanted, std::span(found).first(2)); },
                {"Number", "room for 2"});
}

} // namespace test
