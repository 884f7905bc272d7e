// The calls on one entity that take several components, and those that manage capacity.

#include "support/fixtures.hpp"

#include <weft/changes.hpp>

namespace test {

TEST_CASE("get gives several components as references") {
    World world = make_world();
    const Entity e = world.spawn(Number{1}, Health{2}, Frozen{});
    const auto [number, health] = world.get<Number, const Health>(e);
    number.value += health.now;
    CHECK(std::get<0>(std::as_const(world).get<Number, Health, Frozen>(e)).value == 3);
    check_error([&] { static_cast<void>(world.get<Number, Speed>(e)); }, {"Speed", "has none"});
    world.access([&](weft::View<Number, const Health> view) {
        const auto [n, h] = view.get<Number, Health>(e);
        n.value += h.now;
    });
    CHECK(world.get<Number>(e).value == 5);
}

TEST_CASE("attach and detach of several components move the row once, and then run the hooks") {
    std::vector<std::string> calls;
    World world = builder()
                      .track<Number>()
                      .on_add<Health>([&](const Counted& c) {
                          calls.push_back("add " + std::to_string(c.value));
                      })
                      .on_remove<Counted>([&](const Health& h) {
                          calls.push_back("remove " + std::to_string(h.now));
                      })
                      .build();
    const Entity e = world.spawn(Number{1});
    weft::Changes<Number> changes(world);
    static_cast<void>(changes.take());

    world.attach(e, Health{2}, Number{3}, Counted{4}, Frozen{});
    CHECK(world.stats().tables == 2);
    CHECK(world.key_of(e) == world.get_key_for<Number, Health, Counted, Frozen>());
    CHECK(world.get<Number>(e).value == 3);
    CHECK(changes.take().contains(e));

    world.attach(e, Counted{5}, Health{6});
    CHECK(Counted::living == 1);
    world.detach<Health, Speed, Counted, Frozen>(e);
    CHECK(world.stats().tables == 2);
    CHECK(world.key_of(e) == world.get_key_for<Number>());
    CHECK(Counted::living == 0);
    CHECK(calls == std::vector<std::string>{"add 4", "remove 6"});

    check_error([&] { world.attach(e, Health{}, Stranger{}); }, {"Stranger", "not registered"});
    CHECK_FALSE(world.has<Health>(e));
    world.remove(e);
    world.detach<Health, Number>(e);
    check_error([&] { world.detach<Health, Stranger>(e); }, {"Stranger", "not registered"});
    check_error([&] { world.attach(e, Health{}, Speed{}); }, {"Health", "Speed", "dead"});
    check_error([&] { static_cast<void>(world.key_of(e)); }, {"dead"});
}

TEST_CASE("the inline paths of get, has and spawn make the same checks as the first call") {
    World world = make_world();
    World other = make_world();
    world.reserve<Number>(10);
    const Entity e = world.spawn(Number{1});
    const Entity dead = world.spawn(Number{2});
    world.remove(dead);
    REQUIRE(world.get<Number>(e).value == 1);

    check_error([&] { static_cast<void>(world.get<Number>(dead)); }, {"dead"});
    check_error([&] { static_cast<void>(world.get<Health>(e)); }, {"has none"});
    CHECK(world.try_get<Number>(dead) == nullptr);
    CHECK(world.try_get<Number>(Entity{}) == nullptr);
    CHECK_FALSE(world.edit([&](World& w) { return w.has<Number>(dead) || w.alive(dead); }));
    const auto refused = [&](const char* reason) {
        check_error([&] { static_cast<void>(world.get<Number>(e)); }, {reason});
        check_error([&] { static_cast<void>(world.spawn(Number{})); }, {reason});
    };
    other.access([&](weft::View<Number>) { refused("inside the closure"); });
    other.edit([&](World&) {
        refused("another world");
        check_error([&] { static_cast<void>(world.has<Number>(e)); }, {"another world"});
    });
    const World moved = std::move(world);
    refused("moved from");
    CHECK(moved.get<Number>(e).value == 1);
    CHECK(moved.size() == 1);
}

namespace {

template <int N>
struct Part {
    int value;
};

template <int... N>
void check_spawns(std::integer_sequence<int, N...> /*unused*/) {
    weft::Builder b = builder();
    World world = (b.with<Part<N>>(), ...).build();
    for (int i = 0; i < 20; ++i) {
        const Entity e = world.spawn(Frozen{}, Part<N>{i + N}...);
        CHECK((... && (world.get<Part<N>>(e).value == i + N)));
    }
    validate(world);
}

} // namespace

TEST_CASE("spawn puts each value in its column, however many types it is given") {
    check_spawns(std::make_integer_sequence<int, 11>{});
    check_spawns(std::make_integer_sequence<int, 12>{});
}

TEST_CASE("single calls find their tables again after a trim") {
    World world = make_world();
    for (int round = 0; round < 3; ++round) {
        const Entity e = world.spawn(Number{round});
        world.attach(e, Health{round});
        world.detach<Number>(e);
        world.trim();
        validate(world);
        CHECK(world.get<Health>(e).now == round);
        CHECK(world.stats().tables == 3);
    }
}

TEST_CASE("reserve makes room without making a table, and trim gives it back") {
    World world = make_world();
    world.spawn(Speed{});
    const std::size_t before = world.stats().bytes;
    world.reserve<Number, Health>(10'000);
    world.reserve<Speed>(100);
    CHECK(world.stats().tables == 1);
    CHECK(world.stats().bytes > before + 10'000 * (sizeof(Number) + sizeof(Health)));

    world.spawn(Number{-1});
    const Entity first = world.spawn(Health{}, Number{0});
    const Number* const place = &world.get<Number>(first);
    for (int i = 1; i < 10'000; ++i) {
        world.spawn(Number{i}, Health{});
    }
    CHECK(&world.get<Number>(first) == place);
    CHECK(numbers(world).front() == -1);

    world.remove(world.query().with<Health>().ids());
    world.reserve<Mortal>(50'000);
    const std::size_t held = world.stats().bytes;
    world.trim();
    validate(world);
    CHECK(world.stats().tables == 3);
    CHECK(world.stats().bytes < held - 50'000 * sizeof(Entity) - 10'000 * sizeof(Number));
    CHECK(world.get<Number>(world.spawn(Number{7}, Health{})).value == 7);
    check_error([&] { world.reserve<Number>(std::size_t(-1)); }, {"at most"});
    check_error([&] { world.reserve<Stranger>(1); }, {"not registered"});
}

} // namespace test
