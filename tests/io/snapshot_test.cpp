#include "io/support.hpp"

#include <bitset>

#include <weft/changes.hpp>
#include <weft/sim/events.hpp>

namespace test {

using weft::Res;

TEST_CASE("after a restore the world goes on as it did, in the same world or another") {
    World world = make_sample(thread_count(), GENERATE(0, 50, 40'000), 3);
    weft::Schedule life = make_life(world);
    weft::Snapshot saved = weft::snapshot(make_sample(1, 100, 9));
    weft::snapshot(world, saved);
    const std::uint64_t hash = weft::hash(world);
    const std::string future = future_of(world, life, 4);

    world.spawn(Flag{}, Point{});
    world.trim(); // The tables are now others, in another order.
    weft::restore(world, saved);
    CHECK(weft::hash(world) == hash);
    CHECK((future_of(world, life, 4) == future));

    World other = sample::builder(thread_count()).build();
    weft::restore(other, weft::Snapshot(saved));
    CHECK((future_of(other, 4) == future));
}

TEST_CASE("a restore drops what is staged, expires sets, and leaves out what is transient") {
    World world = make_sample(thread_count(), 20, 0);
    const Entity cached = world.spawn(Cache{1});
    const IdSet before = everyone(world);
    const weft::Snapshot saved = weft::snapshot(world);
    const Entity provisional = world.insert(Flag{});
    const IdSet since = world.insert_all();
    world.resource<Window>().number = 5;
    world.stage().remove(cached);
    on_threads(1, [&](int) { world.insert(Name{"staged by a thread that has gone", {}}); });

    weft::restore(world, saved);
    CHECK(world.insert_all().empty());
    CHECK(world.get<Cache>(cached).value == 7);
    CHECK(world.resource<Window>().number == 5);
    CHECK(world.resolve(provisional) == Entity{});
    for (const IdSet& set : {before, since}) {
        check_error([&] { world.remove(set); }, {"IdSet", "before a restore"});
        check_error([&] { static_cast<void>(set.size()); }, {"before a restore"});
    }
    CHECK(world.size() == 22);
}

TEST_CASE("a restore keeps provisional handles, and drops what dropped values stage") {
    struct Spiteful {
        std::shared_ptr<void> on_destruction;
    };
    World world = weft::Builder().with<Spiteful>("spiteful", weft::transient).build();
    const Entity provisional = world.insert();
    const Entity victim = *world.insert_all().begin();
    const weft::Snapshot saved = weft::snapshot(world);
    world.insert(Spiteful{{&world, [&](World*) { world.stage().remove(victim); }}});

    weft::restore(world, saved);
    CHECK(world.resolve(provisional) == victim);
    world.insert_all();
    CHECK(world.alive(victim));

    World tracking =
        weft::Builder().with<Spiteful>("spiteful", weft::transient).track<Spiteful>().build();
    check_error([&] { weft::restore(tracking, saved); }, {"tracks other types"});
}

struct Ping {
    template <class Archive>
    void serialize(Archive& /*archive*/) {}
};

TEST_CASE("empty events are stored, and nothing is stored that could not be read back") {
    World world = weft::Builder()
                      .resource<weft::Events<Ping>>("pings", weft::serialized)
                      .resource<std::vector<Ping>>("list", weft::serialized)
                      .build();
    for (int i = 0; i < 5000; ++i) {
        world.resource<weft::Events<Ping>>().send({});
    }
    weft::restore(world, weft::snapshot(world));
    CHECK(world.resource<weft::Events<Ping>>().size() == 5000);
    world.resource<std::vector<Ping>>().resize(5000);
    check_error([&] { static_cast<void>(weft::snapshot(world)); }, {"could not be read back"});
}

TEST_CASE("readers and steps are rewound with the world") {
    struct Greeter {
        void update(const Point& /*p*/) const {}
        static void on_add(Res<Score> score) { ++score->points; }
    };
    World world = make_sample(thread_count(), 5000, 0);
    const std::vector<Entity> all = handles(everyone(world));
    weft::Changes<Point> changes(world);
    weft::Removals<Point> removals(world);
    weft::Schedule frame(world);
    frame.system("greet", Greeter{});
    frame.system("changed", [](Res<Score> score) { score->points += 10'000; })
        .changed<Point>()
        .serial();
    frame.run(1);
    CHECK(changes.take().size() == 5000);
    world.get<Point>(all[1]).x = 1;
    world.remove(all.back());
    const weft::Snapshot saved = weft::snapshot(world);

    const auto look = [&] {
        const auto seen = std::pair{handles(changes.take()), removals.take()};
        world.spawn(Point{});
        frame.run(1);
        world.remove(all[2]);
        return std::pair{seen, world.resource<Score>().points};
    };
    const auto first_time = look();
    weft::Changes<Point> late(world);
    static_cast<void>(late.take());
    weft::restore(world, saved);

    CHECK(late.take().size() == 4999);
    CHECK((look() == first_time));
    CHECK(first_time.first.first == std::vector{all[1]});
    CHECK(first_time.first.second == std::vector{all.back()});
}

TEST_CASE("a job can rewind the world in the middle of a frame") {
    World world = make_sample(thread_count(), 20, 0);
    const weft::Snapshot saved = weft::snapshot(world);
    weft::Schedule frame(world);
    const weft::Capture all =
        frame.system("all", [](weft::Stage s) { return bool(s.insert(Flag{})); }).capture();
    const weft::Step rewind = frame.job("rewind", [&](World& w) { weft::restore(w, saved); });
    frame.run(1);
    CHECK(world.size() == 21);

    frame.remove_entities(all);
    check_error([&] { frame.run(1); }, {"before a restore"});
    rewind.disable();
    frame.run(1);
    CHECK(world.query().with<Flag>().without<Name>().count() == world.size());
}

TEST_CASE(
    "a snapshot needs no storage mode for trivially copyable types, of any size and alignment") {
    struct alignas(256) Aligned {
        int value;
    };
    struct Huge {
        std::array<char, 1 << 20> bytes;
    };
    World world = weft::Builder().with<char>().with<Aligned>().with<Huge>().resource(5).build();
    const Entity e = world.spawn('a', Aligned{1});
    world.attach(e, *std::make_unique<Huge>());
    for (int i = 0; char& byte : world.get<Huge>(e).bytes) {
        byte = static_cast<char>(i++ % 101);
    }
    const auto original = std::make_unique<Huge>(world.get<Huge>(e));
    const weft::Snapshot saved = weft::snapshot(world);
    world.remove(e);
    world.trim();
    world.resource<int>() = 6;

    weft::restore(world, saved);
    validate(world);
    CHECK((world.get<char>(e) == 'a' && world.get<Aligned>(e).value == 1));
    CHECK(reinterpret_cast<std::uintptr_t>(&world.get<Aligned>(e)) % 256 == 0);
    CHECK((world.get<Huge>(e).bytes == original->bytes));
    CHECK(world.resource<int>() == 5);
    CHECK(saved.bytes() > sizeof(Huge));

    const World opaque = weft::Builder().with<std::bitset<8>>().build();
    CHECK_FALSE(weft::snapshot(opaque).empty());
    check_error([&] { static_cast<void>(weft::hash(opaque)); },
                {"hash", "bitset<8", ">(\"a name\", how)", "weft::plain"});
    check_error([] { static_cast<void>(weft::snapshot(make_world())); }, {"snapshot", "Counted"});
    check_error(
        [] {
            static_cast<void>(
                weft::snapshot(weft::Builder().resource<weft::Mailbox<Counted>>().build()));
        },
        {"resource<weft::Mailbox", ".message (test::Counted)"});
    check_error([&] { weft::restore(world, {}); }, {"empty Snapshot"});
    check_error([&] { weft::restore(world, weft::snapshot(make_sample(1, 0, 0))); },
                {"other types"});
}

TEST_CASE("a rollback ring holds the last frames") {
    World world = sample::builder(thread_count()).build();
    std::int64_t& points = world.resource<Score>().points;
    weft::RollbackRing ring(3);
    for (points = 0; points < 10; ++points) {
        ring.record(world);
    }
    check_error([&] { ring.rewind(world, 3); }, {"holds 3 frames"});
    ring.rewind(world, 0);
    CHECK(points == 9);
    ring.rewind(world, 1);
    CHECK(points == 8);

    points = 20;
    ring.record(world);
    CHECK(ring.size() == 3);
    ring.rewind(world, 2);
    CHECK(points == 7);
    check_error([] { weft::RollbackRing(0); }, {"0 frames"});
}

TEST_CASE("hashes and a diff find where two worlds part") {
    World a = make_sample(1, 3000, 2);
    World b = sample::builder(thread_count()).build();
    weft::restore(b, weft::snapshot(make_sample(thread_count(), 3000, 2)));
    b.iterate([](Cache& cache) { ++cache.value; });
    REQUIRE(weft::hash(a) == weft::hash(b));
    REQUIRE_FALSE(weft::diff(a, b));
    const std::vector<Entity> named = handles(a.query().with<Name, Point>().ids());
    const Entity e = named[5];

    weft::Difference expected{e, "", ""};
    SECTION("a plain value") {
        b.get<Point>(named[9]).x = b.get<Point>(e).y = -1;
        expected = {e, "point", "point.y of entity 488v2 differs: 169 and -1"};
        CHECK(weft::hash<Point>(a) != weft::hash<Point>(b));
        CHECK(weft::hash<Name>(a) == weft::hash<Name>(b));
        CHECK(weft::component_hashes(b).at("point") == weft::hash<Point>(b));
    }
    SECTION("a serialized value") {
        b.get<Name>(e).friends.clear();
        expected = {e, "name", "name.friends of entity 488v2 differs: ["};
    }
    SECTION("a tag") {
        b.attach(e, Flag{});
        expected = {e, "sample::Flag", "only in the second"};
    }
    SECTION("an entity") {
        a.remove(e);
        expected.message = "only in the second";
    }
    SECTION("a parent") {
        weft::Hierarchy(b).set_parent(e, named[0]);
        expected.message = "another parent";
    }
    SECTION("a resource") {
        b.resource<Mail>().clear();
        expected = {{}, "mail", "the resource mail differs"};
    }
    SECTION("the time") {
        ++b.resource<weft::Time>().tick;
        expected = {{}, "weft.time", "differs"};
    }
    SECTION("what a fixed-step group has left over") {
        a.resource<Mail>().clear(); // A frame would leave its letters behind.
        b.resource<Mail>().clear();
        const weft::Time time = b.resource<weft::Time>();
        weft::Schedule idle(b);
        static_cast<void>(idle.fixed_step("idle", 10));
        idle.run(1);
        b.resource<weft::Time>() = time;
        expected = {{}, "", "clocks"};
    }
    SECTION("free slots") {
        b.remove(b.spawn(Point{}));
        expected = {{}, "", "free slots"};
    }
    CHECK(weft::hash(a) != weft::hash(b));
    const weft::Difference found = weft::diff(a, b).value();
    CAPTURE(found.message);
    CHECK((found.entity == expected.entity && found.component == expected.component));
    CHECK(found.message.find(expected.message) != std::string::npos);
}

} // namespace test
