// The handle that `insert` returns: where it works, and for how long.

#include "support/fixtures.hpp"

#include <weft/bulk.hpp>
#include <weft/hierarchy.hpp>
#include <weft/schedule.hpp>
#include <weft/sim.hpp>

namespace test {

namespace {

struct Owner {
    Entity pet;
};

} // namespace

TEST_CASE("after its commit, every call takes the handle from insert") {
    World world = builder().with<Owner>().refs(&Owner::pet).build();
    const Entity pet = world.insert(Number{1}, Frozen{});
    const Entity keeper = world.insert(Number{2});
    const Entity real = *world.insert_all().begin();

    world.attach(pet, Health{3});
    world.detach<Frozen>(pet);
    ++world.get<Number>(pet).value;
    CHECK((world.read<Number>(pet).value == 2 && world.try_get<Health>(pet)->now == 3));
    CHECK((world.has<Health>(pet) && !world.has<Frozen>(real) &&
           world.key_of(pet) == world.key_of(real)));
    CHECK(handles(world.select({pet})) == std::vector{real});
    CHECK(everyone(world).contains(pet));
    CHECK(world.access([&](weft::View<const Health> view) { return view.get<Health>(pet).now; }) ==
          3);
    world.access([&](weft::View<Health, const Frozen> view) {
        CHECK((view.try_get<Health>(pet) == &view.get<Health>(real) && !view.try_get<Frozen>(pet)));
    });
    weft::Hierarchy(world).set_parent(pet, keeper);
    CHECK(weft::Hierarchy(world).parent(pet) == world.resolve(keeper));

    world.attach(keeper, Owner{pet});
    world.stage().attach(pet, Speed{4});
    world.insert_all();
    CHECK((world.get<Owner>(keeper).pet == real && world.get<Speed>(real).value == 4));
    CHECK(world.remove(pet) == 1);
    CHECK_FALSE(world.alive(real));
}

TEST_CASE("before its commit, and once it has expired, the handle from insert is an error") {
    World world = make_world();
    const Entity early = world.insert(Number{});
    const std::array<std::function<void()>, 8> calls{
        [&] { world.access([&](weft::View<Number> view) { ++view.get<Number>(early).value; }); },
        [&] {
            world.access([&](weft::View<const Number> view) {
                return view.try_get<Number>(early) != nullptr;
            });
        },
        [&] {
            world.access([&](weft::View<const Number> view) { return view.has<Number>(early); });
        },
        [&] { world.remove(early); },
        [&] { world.detach<Number>(early); },
        [&] { world.attach(early, Frozen{}); },
        [&] { static_cast<void>(world.alive(early)); },
        [&] { static_cast<void>(world.try_get<Number>(early)); }};
    for (const auto& call : calls) {
        check_error(call, {"has not been committed"});
    }

    world.insert_all();
    populate(world, 1);
    for (const auto& call : calls) {
        check_error(call, {"has expired"});
    }
    world.stage().remove(early);
    world.insert(Health{});
    check_error([&] { world.insert_all(); }, {"commit has finished", "has expired"});
    CHECK(world.size() == 3);
}

TEST_CASE("Weft's own commits, and local frames, do not end the handle from insert") {
    World world =
        builder().on_add<Number>([](weft::Stage stage) { stage.insert(Health{}); }).build();
    weft::Schedule frame(world);
    frame.fixed_step("steps", 0.25).job("breed", [](weft::Stage s) { s.insert(Number{}); });
    weft::Schedule drawing(world, weft::local);
    drawing.job("sparks", [](weft::Stage stage) { stage.insert(Speed{}); });

    const Entity hero = world.insert(Number{7});
    frame.run(1);
    for (int i = 0; i < 5; ++i) {
        drawing.run(1);
    }
    CHECK(world.get<Number>(hero).value == 7);
}

TEST_CASE("inserts of threads that a join has ordered get their handles in that order") {
    World world = make_world();
    for (int i = 0; i < 40; ++i) {
        const auto insert = [&] { world.insert(Number{i}); };
        if (i % 3 == 0) {
            insert();
        } else {
            JoiningThread(insert).join();
        }
    }
    CHECK(numbers(world, world.insert_all()) == sequence(40));
    CHECK(std::ranges::is_sorted(handles(everyone(world))));
}

TEST_CASE("get refuses what another thread's pass writes, and read waits for it") {
    World world = builder().resource<Speed>().build();
    const Entity e = world.spawn(Number{0}, Health{5});
    Gate gate;
    JoiningThread writer([&] {
        world.query().serial().each([&](Number& n, weft::Res<Speed>) {
            n.value = 1;
            gate.pass();
            n.value = 2;
        });
    });
    gate.await_arrival();
    check_error([&] { static_cast<void>(world.get<const Number>(e)); },
                {"Number", "another thread"});
    check_error([&] { static_cast<void>(world.try_get<Number>(e)); }, {"another thread"});
    check_error([&] { static_cast<void>(world.resource<const Speed>()); }, {"another thread"});
    CHECK(world.get<Health>(e).now == 5);

    int seen = 0;
    JoiningThread reader([&] { seen = world.read<Number>(e).value; });
    await_waiting_claims(world, 1);
    gate.open();
    reader.join();
    CHECK(seen == 2);
}

TEST_CASE("a Stage does not work on a thread that its closure has started") {
    World world = make_world();
    world.spawn(Number{});
    std::string error;
    world.iterate([&](const Number&, weft::Stage stage) {
        JoiningThread([&] { error = error_from([&] { stage.insert(Health{}); }); }).join();
    });
    CHECK(error.find("Stage") != std::string::npos);
    CHECK(world.insert_all().empty());
}

TEST_CASE("a Sender does not work on a thread that its closure has started") {
    using News = weft::Events<int>;
    World world = builder().resource<News>().build();
    world.spawn(Number{});
    std::string error;
    world.iterate([&](const Number&, weft::Sender<News> news) {
        JoiningThread([&] { error = error_from([&] { news.send(1); }); }).join();
    });
    CHECK(error.find("Sender") != std::string::npos);
    CHECK(world.resource<News>().empty());
}

TEST_CASE("a mailbox takes the handle from insert until that has expired") {
    using Mail = weft::Mailbox<int>;
    World world = builder().resource<Mail>().build();
    const Entity early = world.insert(Number{});
    Mail& mail = world.resource<Mail>();
    mail.send(early, 7);
    world.insert_all();
    CHECK(mail[early].size() == 1);
    populate(world, 1);
    check_error([&] { static_cast<void>(mail[early]); }, {"has expired"});
}

TEST_CASE("a fold counts its start once") {
    World world = builder().shake().build();
    populate(world, 30'000);
    CHECK(world.query().fold(
              1000, [](int& total, const Number&) { ++total; },
              [](int& into, const int& from) { into += from; }) == 31'000);
}

} // namespace test
