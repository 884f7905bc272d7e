#include "support/fixtures.hpp"

#include <weft/next.hpp>

#include <memory>

namespace test {

using weft::Res;
using weft::View;

namespace {

struct Score {
    int points = 3;
};

} // namespace

TEST_CASE("a view reads any other entity") {
    World world = make_world();
    const std::vector<Entity> all = handles(populate(world, 300, Health{}));
    const Entity dead = world.spawn(Number{});
    world.remove(dead);
    const Entity bare = world.spawn();
    world.iterate([&](Health& h, const Number& n, View<const Number> view) {
        h.now = view.get<Number>(all[std::size_t(299 - n.value)]).value + n.value;
        view.each([&](const Number& other) { h.now += other.value == n.value ? 1 : 0; });
        h.now +=
            view.try_get<Number>(dead) == nullptr && view.try_get<Number>(bare) == nullptr ? 0 : 1;
    });
    CHECK(world.iterate([](const Health& h) { return h.now == 300; }).size() == 300);
    check_error(
        [&] { world.access([&](const View<const Number>& v) { return v.get<Number>(dead); }); },
        {"Number", "dead"});
    check_error([&] { world.iterate([](View<const Stranger>) {}); }, {"Stranger"});
}

TEST_CASE("has takes several components, in a world and in a view") {
    World world = make_world();
    const Entity both = world.spawn(Number{}, Health{});
    const Entity one = world.spawn(Number{});
    CHECK(world.has<Number, const Health>(both));
    CHECK_FALSE(world.has<Number, Health>(one));
    CHECK_FALSE(world.has<Health, Number>(one));
    CHECK_FALSE(world.has<Number, Health, Frozen>(both));
    check_error([&] { return world.has<Frozen, Stranger>(one); }, {"Stranger"});
    world.access([&](View<const Number, const Health, const Frozen> view) {
        CHECK(view.has<Number, Health>(both));
        CHECK_FALSE(view.has<Number, Health>(one));
        CHECK_FALSE(view.has<Number, Health, Frozen>(both));
    });
    world.remove(both);
    CHECK_FALSE(world.has<Number, Health>(both));
}

TEST_CASE("a serial pass stops when its closure says so, and keeps what it has staged") {
    World world = make_world();
    populate(world, 3000);
    populate(world, 3000, Health{});
    std::vector<int> seen;
    const auto two = [&](const Number& n, weft::Stage stage) {
        seen.push_back(n.value);
        stage.insert(Frozen{});
        return seen.size() % 2 == 0 ? weft::Next::stop : weft::Next::go_on;
    };
    world.query().serial().each(two);
    world.query().sorted_by([](const Number& n) { return -n.value; }).each(two);
    world.query().filter([](const Number& n) { return n.value > 1500; }).serial().each(two);
    CHECK(seen == std::vector{0, 1, 2999, 2999, 1501, 1502});
    CHECK(world.insert_all().size() == 6);
}

TEST_CASE("a serial pass may write through a view what it also takes by reference") {
    World world = make_world();
    const std::vector<Entity> all = handles(populate(world, 100));
    world.query().serial().each([&](Entity e, Number& n, View<Number> view) {
        n.value = 1;
        view.get<Number>(e).value += 1;
        n.value *= 2;
    });
    world.access([](View<Number> view) { view.each([](Number& n) { ++n.value; }); });
    CHECK(numbers(world) == std::vector(100, 5));
}

TEST_CASE("resources are reached through Res, access and resource") {
    World world = builder()
                      .resource<Score>()
                      .resource(std::make_unique<int>(4))
                      .resource<Number>({9})
                      .build();
    populate(world, 10);
    world.query().serial().each(
        [](const Number& n, Res<Score> score) { score->points += n.value; });
    CHECK(world.resource<Score>().points == 48);
    CHECK(world
              .iterate(
                  [](const Number& n, Res<const Number> limit) { return n.value < limit->value; })
              .size() == 9);

    const auto caller = std::this_thread::get_id();
    CHECK(world.access([&](Res<std::unique_ptr<int>> owner, View<const Number>) {
        world.insert();
        return std::this_thread::get_id() == caller ? ++**owner : 0;
    }) == 5);
    CHECK(world.insert_all().size() == 1);

    check_error([&] { static_cast<void>(world.resource<Stranger>()); }, {"Stranger", ".resource<"});
    check_error([&] { world.access([](Res<const Health>) {}); }, {"Health", "not registered"});
    check_error([&] { world.access([&] { static_cast<void>(world.resource<Score>()); }); },
                {"Score", "Res"});
    check_error([&] { world.access([&](Res<Score>) { world.access([] {}); }); },
                {"Res<", "Score>"});
}

TEST_CASE("each world gets its own resources, and a moved value serves one") {
    const std::string text = "copied";
    const weft::Builder many =
        builder().resource(text).resource(Score{5}).resource<std::atomic<int>>();
    World first = many.build();
    first.resource<std::string>().clear();
    CHECK(many.build().resource<std::string>() == text);

    weft::Builder once = builder().resource(std::make_unique<int>(1));
    check_error([&] { static_cast<void>(weft::Builder(once).track<Stranger>().build()); },
                {"Stranger"});
    CHECK(*once.build().resource<std::unique_ptr<int>>() == 1);
    check_error([&] { static_cast<void>(once.build()); }, {"unique_ptr", "earlier world"});
    check_error([&] { static_cast<void>(builder().resource<Score>().resource<Score>().build()); },
                {"Score", "twice"});
}

TEST_CASE("keys excuse no conflict with a view or a resource") {
    World world = builder().resource<Score>().build();
    world.spawn(Number{}, Health{}, Frozen{});
    world.spawn(Number{}, Health{});
    const weft::SerialQuery others = world.query().without<Frozen>().serial();
    const std::vector<std::function<void()>> calls{
        [&] { others.each([](View<const Health>) {}); }, [&] { others.each([](Number&) {}); },
        [&] { others.each([](Res<Score>) {}); }, [&] { world.access([](View<Number>) {}); },
        [&] { others.sorted_by([](View<const Health>) { return 0; }).each([] {}); }};
    for (const auto& call : calls) {
        std::atomic<bool> done = false;
        JoiningThread waiter;
        world.query().with<Frozen>().serial().each(
            [&](Health&, View<const Number>, Res<const Score>) {
                JoiningThread([&] {
                    others.each([](Health&, View<const Number>, Res<const Score>) {});
                }).join();
                waiter = JoiningThread([&] { call(), done = true; });
                await_waiting_claims(world, 1);
                CHECK_FALSE(done);
            });
    }
}

TEST_CASE("a view says who is alive and has what, takes keys, and stops when told") {
    World world = make_world();
    const Entity plain = *populate(world, 2000).begin();
    const Entity frozen = *populate(world, 3, Frozen{}, Health{}).begin();
    const Entity dead = world.spawn(Health{});
    world.remove(dead);
    const weft::Key number = world.get_key_for<Number>();
    const weft::Key ice = world.get_key_for<Frozen>();
    world.access([&](weft::View<Number, const Health> view) {
        CHECK((view.has<Health>(frozen) && view.has<Number>(plain) && view.alive(plain)));
        CHECK_FALSE((view.has<Health>(plain) || view.has<Health>(dead) || view.alive(dead)));

        int visits = 0;
        view.each(number + ice, {}, [&](Number&) { ++visits; });
        CHECK(std::exchange(visits, 0) == 3);
        view.each(number, ice, [&] { ++visits; });
        CHECK(std::exchange(visits, 0) == 2000);
        view.each([&](const Number& n) {
            return ++visits, n.value == 1 ? weft::Next::stop : weft::Next::go_on;
        });
        CHECK(visits == 2);
        check_error([&] { view.each(ice, {}, [](Number&) {}); }, {"positive key lacks"});
    });
}

} // namespace test
