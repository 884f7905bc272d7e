#include "support/fixtures.hpp"

#include <stdexcept>

namespace test {

namespace {

bool is_even(const Number& n) noexcept {
    return n.value % 2 == 0;
}

} // namespace

TEST_CASE("a pass visits what has all of the positive key and none of the negative") {
    World world = make_world();
    world.spawn(Number{0});
    world.spawn(Number{1}, Health{});
    world.spawn(Number{2}, Health{}, Frozen{});
    world.spawn(Number{3}, Mortal{}, Health{});
    const weft::Key number = world.get_key_for<Number>();
    const weft::Key health = world.get_key_for<Health>();
    const weft::Key frozen = world.get_key_for<Frozen>();
    const auto visited = [&](const weft::Key& with, const weft::Key& without) {
        return numbers(world, world.iterate(with, without, [](const Number&) { return true; }));
    };
    CHECK(visited(number, {}) == std::vector{0, 1, 2, 3});
    CHECK(visited(number + health, {}) == std::vector{1, 2, 3});
    CHECK(visited(number + health, frozen) == std::vector{1, 3});
    CHECK(visited(number, frozen + world.get_key_for<Mortal>()) == std::vector{0, 1});
    CHECK(visited(number + frozen, frozen).empty());
}

TEST_CASE("a positive key that lacks a required component is an error that names it") {
    World world = make_world();
    const weft::Key number = world.get_key_for<Number>();
    check_error([&] { world.iterate(number, {}, [](Number&, const Speed&) {}); },
                {"requires speed (test::Speed),", "positive key"});
    check_error([&] { world.iterate_ids({}, {}, IdSet{}, [](Number&) {}); }, {"Number"});
    CHECK_NOTHROW(world.iterate(number, {}, [](Number&, const Speed*) {}));
}

TEST_CASE("each kind of parameter gets the entity's own value") {
    World world = make_world();
    const IdSet bare = populate(world, 3000);
    const IdSet healthy = populate(world, 3000, Health{5}, Frozen{});
    std::vector<Entity> seen(6000);
    world.iterate([&](Entity e, const Number& n, Health* h, const Frozen* frozen) {
        seen[std::size_t(n.value) + (frozen != nullptr ? 3000 : 0)] = e;
        if (h != nullptr) {
            h->now += n.value;
        }
    });
    CHECK(seen == handles(bare | healthy));
    CHECK(world.iterate([](const Number& n, const Health& h) { return h.now == n.value + 5; }) ==
          healthy);
    CHECK(world.iterate([&](const Entity& e) { return bare.contains(e); }) == bare);
}

TEST_CASE("tags, closures with no parameters and empty entities get one visit per match") {
    World world = make_world();
    for (int i = 0; i < 5000; ++i) {
        world.insert();
        world.insert(Frozen{}, Mortal{});
    }
    world.spawn();
    world.insert_all();
    std::atomic<int> any = 0;
    std::atomic<int> tagged = 0;
    world.iterate([&] { ++any; });
    world.iterate([&](Frozen&, const Mortal&) { ++tagged; });
    CHECK(any == 10'001);
    CHECK(tagged == 5000);
}

TEST_CASE("a closure can be a function, or any object with one call operator") {
    World world = make_world();
    populate(world, 10);
    const std::function<bool(const Number&)> object = is_even;
    CHECK(world.iterate(is_even).size() == 5);
    CHECK(world.iterate(&is_even).size() == 5);
    CHECK(world.iterate(object).size() == 5);
    CHECK(world
              .iterate(
                  [limit = std::make_unique<int>(3)](const Number& n) { return n.value < *limit; })
              .size() == 3);
}

TEST_CASE("one pass captures several sets, at any size") {
    const int count = GENERATE(0, 1, 63, 64, 65, 1023, 1024, 1025, 200'000);
    World world = make_world();
    populate(world, count);
    const auto multiples = [&](int k) {
        return sequence(count, [k](int n) { return n % k == 0; });
    };

    const auto [two, three] = world.iterate([](const Number& n) {
        return std::pair{n.value % 2 == 0, n.value % 3 == 0};
    });
    CHECK(numbers(world, two) == multiples(2));
    CHECK(numbers(world, three) == multiples(3));

    const auto tuple = world.iterate([](const Number& n) {
        return std::tuple{true, is_even(n), false};
    });
    CHECK(tuple == std::array{everyone(world), two, IdSet{}});

    const auto six = world.iterate_ids(three, [](const Number& n) {
        return std::array{false, false, false, false, true, is_even(n)};
    });
    CHECK(six[4] == three);
    CHECK(numbers(world, six[5]) == multiples(6));
}

TEST_CASE("iterate_ids applies both keys to the set") {
    World world = make_world();
    populate(world, 5000, Mortal{});
    populate(world, 5000, Mortal{}, Frozen{});
    populate(world, 5000);
    const auto chosen = [](int n) { return n < 2048 || n % 7 == 0; };
    const IdSet hit = world.iterate_ids(world.get_key_for<Mortal, Number>(),
                                        world.get_key_for<Frozen>(), where(world, chosen),
                                        [](Number& n) { return n.value = -n.value - 1, true; });
    CHECK(hit.size() == sequence(5000, chosen).size());
    CHECK(hit == where(world, [](int n) { return n < 0; }));
}

TEST_CASE("a pass that throws ends early") {
    World world = make_world();
    populate(world, 100'000);
    std::atomic<int> visits = 0;
    CHECK_THROWS_AS(world.iterate([&](const Number&) {
        ++visits;
        throw std::out_of_range("planted");
    }),
                    std::out_of_range);
    CHECK(visits <= thread_count());
}

TEST_CASE("a pass that throws keeps its writes, drops what it staged and releases its claim") {
    World world = make_world();
    populate(world, 100'000, Health{});
    world.insert(Number{-1});
    const auto fail = [&](const Number& n, Health& h) {
        h.now = 1;
        world.insert(Counted{});
        if (n.value == 70'000) {
            throw std::out_of_range("70000");
        }
    };
    CHECK_THROWS_AS(world.iterate(fail), std::out_of_range);
    CHECK(Counted::living == 0);
    CHECK(world.iterate([](const Number& n, Health& h) { return n.value == 70'000 && h.now == 1; })
              .size() == 1);
    CHECK(numbers(world, world.insert_all()) == std::vector{-1});
}

TEST_CASE("one closure gets the right entities with any number of keys, as tables come") {
    World world = make_world();
    const std::array keys{world.get_key_for<Health>(), world.get_key_for<Speed>(),
                          world.get_key_for<Frozen>(), world.get_key_for<Mortal>(),
                          world.get_key_for<Counted>()};
    const auto key_of = [&](unsigned bits) {
        weft::Key key;
        for (std::size_t i = 0; i < keys.size(); ++i) {
            key += (bits >> i & 1) != 0 ? keys[i] : weft::Key{};
        }
        return key;
    };
    // More keys than a world keeps plans of for one closure.
    for (unsigned added = 0; added < 4; ++added) {
        const Entity entity = world.spawn(Number{int(added)});
        if ((added & 1) != 0) {
            world.attach(entity, Health{});
        }
        if ((added & 2) != 0) {
            world.attach(entity, Speed{});
        }
        for (unsigned without = 0; without < 32; ++without) {
            const IdSet visited = world.iterate(world.get_key_for<Number>(), key_of(without),
                                                [](const Number&) { return true; });
            CHECK(sorted(numbers(world, visited)) ==
                  sequence(int(added) + 1, [&](int n) { return (unsigned(n) & without) == 0; }));
        }
    }
}

TEST_CASE("one closure with different filters requires what each filter does") {
    World world = make_world();
    world.spawn(Number{0}, Health{});
    world.spawn(Number{1}, Speed{});
    const auto value = [](const Number& n) { return n.value; };
    for (int again = 0; again < 2; ++again) {
        CHECK(world.query().filter([](const Health&) { return true; }).collect(value) ==
              std::vector{0});
        CHECK(world.query().filter([](const Speed&) { return true; }).collect(value) ==
              std::vector{1});
        CHECK(world.query().sorted_by([](const Speed&) { return 0; }).collect(value) ==
              std::vector{1});
        CHECK(world.query().collect(value) == std::vector{0, 1});
    }
}

} // namespace test
