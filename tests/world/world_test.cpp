#include "support/fixtures.hpp"

#include <random>

namespace test {

TEST_CASE("get, try_get and has tell the dead from the absent") {
    World world = make_world();
    const Entity e = world.spawn(Number{1}, Frozen{});
    world.get<Number>(e).value = 2;
    CHECK(std::as_const(world).try_get<Number>(e)->value == 2);
    CHECK(world.has<Frozen>(e));
    CHECK(world.try_get<Frozen>(e) != nullptr);
    CHECK_FALSE(world.has<Speed>(e));
    CHECK(world.try_get<Speed>(e) == nullptr);
    check_error([&] { static_cast<void>(world.get<Speed>(e)); },
                {"speed", "entity 0v1", "has none"});

    CHECK(world.remove(e) == 1);
    const Entity heir = world.spawn(Number{3}, Frozen{});
    CHECK(heir != e);
    for (const Entity dead : {e, Entity{}}) {
        CHECK_FALSE(world.alive(dead));
        CHECK_FALSE(world.has<Number>(dead));
        CHECK(world.try_get<Number>(dead) == nullptr);
        check_error([&] { static_cast<void>(world.get<Number>(dead)); }, {"Number", "dead"});
        CHECK(world.remove(dead) == 0);
    }
    CHECK(world.alive(heir));
}

TEST_CASE("spawn makes a true copy of a value in the table that it grows") {
    World world = builder().with<std::string>().build();
    const std::string text(100, 'x');
    const Entity first = world.spawn(text);
    for (int i = 0; i < 100; ++i) {
        world.spawn(world.get<std::string>(first));
    }
    CHECK(world.iterate([&](const std::string& s) { return s == text; }).size() == 101);
}

TEST_CASE("a batch removal leaves exactly the others, whatever its pattern") {
    const int count = GENERATE(1, 1024, 5000, 150'000);
    const std::vector<std::function<bool(int)>> patterns{
        [](int) { return true; },
        [](int n) { return n == 0; },
        [=](int n) { return n == count - 1; },
        [=](int n) { return n < count / 2; },
        [=](int n) { return n >= count / 2; },
        [](int n) { return n % 10 != 3; },
        [](int n) { return n / 1024 % 3 != 1; },
        [=](int n) { return n < count / 5 || n % 3001 == 0; },
        [](int n) { return std::minstd_rand(unsigned(n) * 7919U + 1)() % 1000 < 100; }};
    for (const auto& doomed : patterns) {
        World world = make_world();
        for (int i = 0; i < count; ++i) {
            world.insert(Number{i}, Health{i});
        }
        world.insert_all();
        CHECK(world.remove(where(world, doomed)) == sequence(count, doomed).size());
        validate(world);
        const IdSet whole =
            world.iterate([](const Number& n, const Health& h) { return n.value == h.now; });
        CHECK(sorted(numbers(world, whole)) == sequence(count, std::not_fn(doomed)));
    }
}

TEST_CASE("a world moves, and its keys, sets and staged entities follow it") {
    World first = make_world();
    const IdSet set = populate(first, 3);
    const weft::Key key = first.get_key_for<Number>();
    first.insert(Number{3});

    World second = make_world();
    second.spawn(Counted{});
    second = World(std::move(first));
    CHECK(Counted::living == 0);
    CHECK(second.iterate(key, {}, [] { return true; }) == set);
    CHECK(second.insert_all().size() == 1);
    // NOLINTNEXTLINE(bugprone-use-after-move): that is the test.
    check_error([&] { first.insert(Number{}); }, {"moved from"});
}

TEST_CASE("trim gives memory back, and keeps order, handles, sets and what is staged") {
    World world = make_world();
    const std::size_t bare = world.stats().bytes;
    const IdSet few = populate(world, 10, Mortal{});
    const IdSet many = populate(world, 100'000, Health{});
    const Entity last = world.spawn(Number{10}, Frozen{});
    const IdSet kept = few | world.select({last});
    const Entity dead = *many.begin();
    CHECK(world.stats().bytes > 100'000 * (sizeof(Number) + sizeof(Health)));

    world.remove(many);
    world.insert(Number{11});
    world.trim();
    validate(world);
    CHECK(world.stats().entities == 11);
    CHECK(numbers(world, kept) == sequence(11));

    world.remove(last);
    world.trim();
    // What remains of a dead entity decides later handles: its slot of 12 bytes, and 8 in the free
    // list.
    CHECK(world.stats().bytes < bare + 10'000 + std::size_t{100'000} * 20);
    CHECK(populate(world, 100'010).size() == 100'011);
    CHECK_FALSE(world.alive(dead));
    CHECK_FALSE(world.alive(last));
}

} // namespace test
