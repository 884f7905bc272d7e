#include "storage/private_type.hpp"
#include "support/fixtures.hpp"

#include <utility>

namespace test {

namespace {

struct Private { // As in private_type.cpp, but another type.
    int value;
};

template <std::size_t N>
struct Nth {};

template <std::size_t... N>
weft::Builder with_many(std::index_sequence<N...> /*unused*/) {
    weft::Builder many;
    for (const auto add :
         {static_cast<weft::Builder& (weft::Builder::*)()>(&weft::Builder::with<Nth<N>>)...}) {
        (many.*add)();
    }
    return many;
}

} // namespace

TEST_CASE("keys add, subtract and compare") {
    const World world = make_world();
    const weft::Key health = world.get_key_for<Health>();
    const weft::Key speed = world.get_key_for<Speed>();
    CHECK(health + speed == world.get_key_for<Speed, Health>());
    CHECK(health + speed - speed == health);
    CHECK(health - speed == health);
    CHECK(health + weft::Key{} == health);
    CHECK(health - world.get_key_for<Health>() == weft::Key{});
    CHECK(world.get_key_for<>() == weft::Key{});
    CHECK(health != speed);
}

TEST_CASE("a key of another world is an error, also once that world is gone") {
    const weft::Key old = make_world().get_key_for<Health>();
    World world = make_world();
    const weft::Key own = world.get_key_for<Health>();
    CHECK(own != old);
    check_error([&] { static_cast<void>(own + old); }, {"another world"});
    check_error([&] { static_cast<void>(own - old); }, {"another world"});
    check_error([&] { world.iterate(old, {}, [](Health&) {}); }, {"another world", "Health"});
    check_error([&] { world.iterate(own, old, [](Health&) {}); }, {"another world", "Health"});
}

TEST_CASE("every call names a type that is not registered") {
    World world = make_world();
    const Entity e = world.spawn(Number{1});
    for (const auto& call : std::initializer_list<std::function<void()>>{
             [&] { static_cast<void>(world.get_key_for<Stranger>()); },
             [&] { world.insert(Number{2}, Stranger{}); },
             [&] { world.insert(Counted{}, Stranger{}); }, [&] { world.spawn(Stranger{}); },
             [&] { world.iterate([](Stranger&) {}); },
             [&] { world.iterate([](const Stranger*) {}); },
             [&] { static_cast<void>(world.has<Stranger>(e)); },
             [&] { static_cast<void>(world.get<Stranger>(e)); },
             [&] { static_cast<void>(world.try_get<Stranger>(Entity{})); }}) {
        check_error(call, {"Stranger", "not registered"});
    }
    CHECK(world.insert_all().empty());
    CHECK(world.size() == 1);
}

TEST_CASE("the builder refuses what makes no sense") {
    const auto build = [](const weft::Builder& b) { return [b] { static_cast<void>(b.build()); }; };
    check_error(build(builder().with<Health>()), {"Health", "twice"});
    check_error(build(builder().with<Stranger>("speed")), {"Stranger", "\"speed\""});
    check_error(build(builder().with<Stranger>("")), {"Stranger", "empty"});
    check_error([] { weft::Builder().threads(0); }, {"threads", "not 0"});
    check_error([] { weft::Builder().threads(weft::max_threads + 1); }, {"threads", "4097"});
}

TEST_CASE("keys match exactly at the edges of their words, up to the last type") {
    weft::Builder many = with_many(std::make_index_sequence<weft::max_types>{});
    World world = many.build();
    const std::array entities{world.spawn(Nth<31>{}), world.spawn(Nth<32>{}),
                              world.spawn(Nth<63>{}), world.spawn(Nth<64>{}),
                              world.spawn(Nth<511>{})};
    const std::array keys{world.get_key_for<Nth<31>>(), world.get_key_for<Nth<32>>(),
                          world.get_key_for<Nth<63>>(), world.get_key_for<Nth<64>>(),
                          world.get_key_for<Nth<511>>()};
    for (std::size_t i = 0; i < keys.size(); ++i) {
        const IdSet one = world.select({entities[i]});
        CHECK(world.iterate(keys[i], {}, [] { return true; }) == one);
        CHECK(world.iterate({}, keys[i], [] { return true; }) == everyone(world) - one);
    }
    check_error([&] { static_cast<void>(many.with<Stranger>().build()); }, {"Stranger", "512"});
}

TEST_CASE("private types of one name in two files are kept apart") {
    weft::Builder both;
    register_other_private(both);
    check_error([&] { both.build().spawn(Private{1}); }, {"Private", "not registered"});

    World world = both.with<Private>().build();
    const Entity ours = world.spawn(Private{1});
    const Entity theirs = spawn_other_private(world);
    CHECK(world.has<Private>(ours));
    CHECK_FALSE(world.has<Private>(theirs));
}

TEST_CASE("threads build worlds of their own, with the types in other orders") {
    std::array<int, 8> totals{};
    on_threads(8, [&](int t) {
        World world = t % 2 == 0 ? weft::Builder().with<Number>().with<Health>().build()
                                 : weft::Builder().with<Health>().with<Number>().build();
        const Entity e = world.spawn(Number{t}, Health{100});
        totals.at(std::size_t(t)) = world.get<Health>(e).now - world.get<Number>(e).value;
    });
    CHECK(totals == std::array{100, 99, 98, 97, 96, 95, 94, 93});
}

TEST_CASE("a parameter of the wrong kind gets advice that fits it") {
    World world = builder().resource<Stranger>().build();
    check_error([&] { world.iterate([](Number&, World&) {}); }, {"cannot take the World", "Stage"});
    check_error([&] { world.iterate([](const Stranger&) {}); }, {"as a resource", "Res<const"});
    check_error([&] { world.iterate([](weft::Res<const Number>) {}); }, {"but as a component"});
}

} // namespace test
