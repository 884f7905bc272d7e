// What a restore and a load do besides replacing values.

#include "io/support.hpp"

#include <weft/sim.hpp>

#include <set>

namespace test {

namespace {

using weft::Res;
using weft::Schedule;
using weft::Time;

weft::Builder scored() {
    return weft::Builder()
        .threads(thread_count())
        .with<Number>("number", weft::plain)
        .resource<Score>("score", weft::plain);
}

std::int64_t points(const World& world) {
    return world.resource<Score>().points;
}

} // namespace

TEST_CASE_METHOD(Folder, "hooks that keep something outside in step follow a restore and a load") {
    std::multiset<int> bodies;
    World world = scored()
                      .on_add<Number>([&](const Number& n) { bodies.insert(n.value); })
                      .on_remove<Number>([&](const Number& n) { bodies.extract(n.value); })
                      .on_replace<Number>([&](Entity, const Number& old, const Number& now) {
                          bodies.extract(old.value);
                          bodies.insert(now.value);
                      })
                      .on_add<Number>([](Res<Score> score) { ++score->points; })
                      .build();
    const std::vector<Entity> all = handles(populate(world, 3));
    const weft::Snapshot saved = weft::snapshot(world);
    weft::save(world, file);

    world.remove(all[0]);
    world.attach(all[1], Number{10});
    world.spawn(Number{20});
    GENERATE(false, true) ? weft::restore(world, saved) : weft::load(world, file);
    CHECK(bodies == std::multiset{0, 1, 2});
    CHECK(points(world) == 3); // That hook's work is in the copy.
}

TEST_CASE("a hook that writes both stored and local state makes a restore throw") {
    World world = scored()
                      .resource<Window>("window", weft::local)
                      .on_add<Number>([](Res<Score>, Res<Window>) {})
                      .build();
    const weft::Snapshot saved = weft::snapshot(world);
    world.spawn(Number{});
    check_error([&] { weft::restore(world, saved); }, {"on_add<test::Number>", "split it"});
    CHECK(world.size() == 1);
}

TEST_CASE_METHOD(Folder, "what is staged between frames is in snapshots and files") {
    World world = scored().build();
    const Entity doomed = world.spawn(Number{1});
    world.insert(Number{2});
    world.stage().remove(doomed);
    weft::save(world, file);
    const weft::Snapshot saved = weft::snapshot(world);

    World other = scored().build();
    GENERATE(false, true) ? weft::restore(other, saved) : weft::load(other, file);
    other.insert_all();
    CHECK(numbers(other) == std::vector{2});
}

TEST_CASE("a job that restores staged work commits it, as run would have") {
    World world = scored().build();
    world.insert(Number{5});
    const weft::Snapshot saved = weft::snapshot(world);
    Schedule frame(world);
    frame.job("restore", [&](World& w) { weft::restore(w, saved); });
    frame.system("add", [](const Number& n, Res<Score> s) { s->points += n.value; }).serial();
    frame.run(1);
    CHECK(points(world) == 5);
}

TEST_CASE("a restore rewinds switches, a system's members, a closure's, and the state stack") {
    struct Counter {
        void update(const Number& /*number*/) const {}
        void post_update(Res<Score> score) { score->points += ++runs; }
        int runs = 0;
    };
    World world = scored().build();
    Schedule play(world);
    const Schedule pause(world);
    play.system("object", Counter{});
    play.job("closure", [runs = 0](Res<Score> score) mutable { score->points += 100 * ++runs; });
    const weft::Step bonus = play.job("bonus", [](Res<Score> score) { score->points += 10'000; });
    weft::StateStack states;
    states.push(play);
    states.run(1);

    const weft::Snapshot saved = weft::snapshot(world);
    states.run(1);
    bonus.disable();
    states.push(pause);
    weft::restore(world, saved);
    CHECK((bonus.enabled() && states.is_top(play)));
    states.run(1);
    CHECK(points(world) == 20'303);
}

TEST_CASE("a restore also rewinds init, a std::function, and a const system's mutable member") {
    struct Hidden {
        static void init(World& world) { world.spawn(Number{}); }
        void update(const Number& /*number*/, Res<Score> score) const { score->points += ++runs; }
        mutable int runs = 0;
    };
    World world = scored().build();
    Schedule frame(world);
    weft::Snapshot saved;
    bool goes_back = false;
    frame.job("back", [&](World& w) {
        std::exchange(goes_back, false) ? weft::restore(w, saved) : void();
    });
    frame.system("hidden", Hidden{}).serial();
    frame.job("wrapped", std::function<void(Res<Score>)>([runs = 0](Res<Score> score) mutable {
                  score->points += 100 * ++runs;
              }));
    weft::snapshot(world, saved);
    frame.run(1);
    goes_back = GENERATE(false, true);
    if (!goes_back) {
        weft::restore(world, saved);
    }
    frame.run(1);
    CHECK((world.size() == 1 && points(world) == 101));
}

TEST_CASE("another thread's snapshot has all of a change of state, or none of it") {
    World world = scored().build();
    Schedule level(world);
    Gate gate;
    level.on_enter([&](World& w) { gate.pass(), w.spawn(Number{}); });
    weft::StateStack states(world);
    JoiningThread player([&] { states.push(level); });
    gate.await_arrival();
    weft::Snapshot saved;
    JoiningThread copier([&] { weft::snapshot(world, saved); });
    await_waiting_claims(world, 1);
    gate.open();
    player.join();
    copier.join();
    weft::restore(world, saved);
    CHECK((states.is_top(level) && world.size() == 1));
}

TEST_CASE("a schedule ends with its destructor, even while another thread's snapshot copies it") {
    struct Slow {
        explicit Slow(Gate& held) : gate(&held) {}
        Slow(const Slow& other) : gate(other.gate) { gate->pass(); }
        Slow(Slow&&) noexcept = default;
        void update(const Number& /*number*/) {}
        static void on_detach(Res<Score> score) { ++score->points; }
        Gate* gate;
    };
    World world = scored().build();
    Gate gate;
    std::optional<Schedule> frame(world);
    frame->system("slow", Slow(gate)).serial();
    JoiningThread copier([&] { static_cast<void>(weft::snapshot(world)); });
    gate.await_arrival();
    JoiningThread opener([&] { gate.open(); });
    frame.reset();
    CHECK(world.access([](Res<const Score> score) { return score->points; }) == 1);
}

TEST_CASE("a closure that a restore replaces may switch a step as it is destroyed") {
    struct Switch {
        ~Switch() { step.disable(); }
        weft::Step step;
    };
    World world = scored().build();
    Schedule frame(world);
    const weft::Step idle = frame.job("idle", [] {});
    const weft::Step holder = frame.job("holder", [own = Switch{idle}]() mutable {});
    weft::restore(world, weft::snapshot(world));
    CHECK_FALSE(idle.enabled());
    holder.remove();
}

TEST_CASE("a local frame commits its own work, and none of the simulation's") {
    const auto play = [](int draws) {
        World world = scored().with<Sketch>("sketch", weft::local).build();
        Schedule sim(world);
        Schedule drawing(world, weft::local);
        drawing.system("sketch", [](Entity e, const Number&, weft::Stage stage) {
            stage.attach(e, Sketch{});
        });
        const std::vector<Entity> all = handles(populate(world, 2));
        world.stage().remove(all[0]);
        for (int i = 0; i < draws; ++i) {
            drawing.run(1);
        }
        CHECK(world.has<Sketch>(all[1]) == (draws > 0));
        world.insert(Number{5});
        sim.run(1);
        CHECK(sorted(numbers(world)) == std::vector{1, 5});
        return weft::hash(world);
    };
    CHECK(play(0) == play(2));
}

TEST_CASE("a snapshot refuses a closure that changes and cannot be copied, unless it is local") {
    const auto counter = [] { return [runs = std::make_unique<int>()]() mutable { ++*runs; }; };
    World world = scored().build();
    Schedule drawing(world, weft::local);
    drawing.job("local", counter());
    CHECK_FALSE(weft::snapshot(world).empty());

    Schedule frame(world);
    frame.job("count", counter());
    check_error([&] { static_cast<void>(weft::snapshot(world)); },
                {"'count'", "std::ref", "local schedule"});
}

TEST_CASE("a local schedule is in no hash, and no restore rewinds it") {
    World world = scored().build();
    Schedule drawing(world, weft::local);
    Time shown;
    const weft::Step draw = drawing.job("draw", [&](Res<const Time> time) { shown = *time; });
    const std::uint64_t hash = weft::hash(world);
    const weft::Snapshot saved = weft::snapshot(world);
    for (int i = 0; i < 10; ++i) {
        drawing.run(1);
        CHECK(weft::hash(world) == hash);
        weft::restore(world, saved);
    }
    CHECK((shown.elapsed == 10 && shown.tick == 9));
    draw.disable();
    weft::restore(world, saved);
    CHECK_FALSE(draw.enabled());
}

TEST_CASE("a transient grid from an abandoned future is never used") {
    using Sky = weft::Grid<2>;
    const Sky empty(weft::Box<2>::bounded({0, 0}, {9, 9}), 1);
    World world = scored().resource(empty, "sky", weft::transient).build();
    world.spawn(Number{});
    Schedule frame(world);
    frame.index<Sky>("sky", [](const Number& n) { return Sky::Point{float(n.value), 0}; }).every(4);
    frame.system("walk", [](Number& n, Res<const Sky> sky) { n.value += int(sky->size()); });
    frame.run(1);
    const weft::Snapshot saved = weft::snapshot(world);

    frame.run(1);
    weft::restore(world, saved);
    frame.run(1); // The grid is still that of the snapshot.
    for (int i = 0; i < 3; ++i) {
        frame.run(1);
    }
    weft::restore(world, saved);
    check_error([&] { frame.run(1); }, {"'walk'", "restore"});
}

TEST_CASE("a transient channel's unread messages are in a snapshot") {
    using News = weft::Events<int>;
    World world = scored().resource<News>("news", weft::transient).build();
    Schedule frame(world);
    frame.job("read", [](Res<const News> news, Res<Score> score) {
        std::ranges::for_each(*news, [&](int n) { score->points += n; });
    });
    frame.job("send",
              [](weft::Sender<News> news, Res<const Time> t) { news.send(int(t->tick) + 1); });
    frame.run(1);
    const weft::Snapshot saved = weft::snapshot(world);
    frame.run(1);
    weft::restore(world, saved);
    frame.run(1);
    CHECK(points(world) == 1);
}

TEST_CASE("a local value stays on the very entity that had it, and is not cloned") {
    World world = scored().with<Sketch>("sketch", weft::local).build();
    const Entity old = world.spawn(Number{0}, std::make_shared<int>());
    const weft::Snapshot start = weft::snapshot(world);
    const Entity tree = world.spawn(Number{1});
    const weft::Snapshot with_tree = weft::snapshot(world);

    weft::restore(world, start);
    REQUIRE(world.spawn(Number{2}, std::make_shared<int>()) == tree); // A rock.
    weft::restore(world, with_tree);
    CHECK((world.has<Sketch>(old) && !world.has<Sketch>(tree)));
    CHECK_FALSE(world.has<Sketch>(*weft::clone(world, old, 1).begin()));
}

TEST_CASE_METHOD(Folder, "a load lists what vanished, and resets a resource that the file lacks") {
    World saved = weft::Builder().with<Number>("number", weft::plain).build();
    saved.spawn(Number{});
    weft::save(saved, file);

    World world = weft::Builder()
                      .with<Number>("number", weft::plain)
                      .resource(Score{7}, "score", weft::plain)
                      .build();
    const std::vector<Entity> all = handles(populate(world, 3));
    weft::Removals<Number> removals(world);
    world.resource<Score>().points = 100;
    weft::load(world, file);
    CHECK(removals.take() == std::vector{all[1], all[2]});
    CHECK(points(world) == 7);
}

TEST_CASE_METHOD(Folder, "snapshots and files keep the seed, and how many passes have drawn") {
    const auto draw = [](World& world) {
        return world.access([](weft::Rng rng) { return rng(); });
    };
    World world = scored().seed(5).build();
    const std::uint64_t first = draw(world);
    weft::save(world, file);
    const weft::Snapshot saved = weft::snapshot(world);
    const std::uint64_t second = draw(world);

    World other = scored().build();
    GENERATE(false, true) ? weft::restore(other, saved) : weft::load(other, file);
    CHECK((draw(other) == second && second != first));
}

TEST_CASE("merge keeps, cuts or renames what leads out of a pack, as it is told") {
    World world = sample::builder(1).build();
    const Entity king = world.spawn(Flag{});
    const Entity heir = world.spawn(Flag{});
    const Entity knight = world.spawn(Target{king});
    const weft::Hierarchy tree(world);
    const weft::Relation<Owner> owners(world);
    tree.set_parent(knight, king);
    owners.link(knight, king);
    const std::vector<std::byte> packed = weft::pack(world, world.select({knight}));

    const auto ties = [&](const weft::OutsideRule& rule) {
        const Entity copy = *weft::merge(world, packed, rule).begin();
        const Entity owner = world.access([&](weft::Links<Owner> l) { return l.target(copy); });
        return std::array{world.get<Target>(copy).entity, tree.parent(copy), owner};
    };
    check_error([&] { weft::merge(world, packed); }, {"was not packed"});
    CHECK(world.size() == 3);
    CHECK(ties(weft::Outside::keep) == std::array{king, king, king});
    CHECK(ties(weft::Outside::cut) == std::array<Entity, 3>{});
    CHECK(ties([&](Entity e) { return e == king ? heir : Entity{}; }) ==
          std::array{heir, heir, heir});
}

} // namespace test
