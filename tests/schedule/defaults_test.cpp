// What a schedule does when it is told nothing.

#include "schedule/support.hpp"

#include <weft/field.hpp>

#include <optional>

namespace test {

TEST_CASE_METHOD(Scene, "run commits first") {
    frame.system("count", [](const Number&, Res<Diary> diary) { diary->text += 'n'; }).serial();
    world.insert(Number{});
    CHECK(run() == "n");
}

TEST_CASE_METHOD(Scene, "a serial system whose bool nobody captures is refused") {
    world.spawn(Number{});
    const weft::System search = frame.system("search", [](const Number&) { return true; }).serial();
    check_error([&] { run(); }, {"'search'", "stops nothing"});
    frame.remove_entities(search.capture());
    run();
    CHECK(world.size() == 0);
}

TEST_CASE_METHOD(Scene, "a fixed-step group with no cap drops no time, and refuses a vast dt") {
    const weft::Group steps = frame.fixed_step("steps", 1.0 / 1024);
    steps.job("step", writes("s"));
    CHECK(run(1.0 / 64).size() == 16);
    CHECK(run(2).size() == 2048);
    CHECK(steps.dropped_time() == 0);
    check_error([&] { run(1000); }, {"million", "'steps'"});
    CHECK(run(1.0 / 64).size() == 16);
}

TEST_CASE_METHOD(Scene, "schedules and groups that share a name share no clock") {
    const auto tick = [](Res<const Time> time, Res<Diary> diary) {
        diary->text += std::to_string(time->tick);
    };
    frame.fixed_step("steps", 1).job("tick", tick);
    frame.fixed_step("steps", 2).job("tick", tick);
    std::optional<Schedule> other(world);
    other->job("tick", tick);
    CHECK(run(2) == "010");
    other->run(7);
    other->run(7);
    CHECK(run(2) == "01231");
    CHECK(world.resource<Time>().elapsed == 4);

    other.emplace(world).job("tick", tick); // It goes on with the clock of the one before.
    other->run(7);
    CHECK(take_diary() == "2");
}

TEST_CASE_METHOD(Scene, "under every, dt is the time since the step's last turn") {
    std::vector<double> seen;
    double in_job = 0;
    frame.job("seldom", [&](Res<const Time> time) { seen.push_back(time->dt); }).every(3);
    frame.job("job", [&](World& w) { in_job += w.resource<Time>().dt; }).every(3);
    for (const double dt : {1, 2, 3, 4, 5, 6, 7}) {
        run(dt);
    }
    CHECK(seen == std::vector<double>{1, 9, 18});
    CHECK(in_job == world.resource<Time>().elapsed);
}

TEST_CASE("a summary with changed covers all, and runs only if something has changed") {
    World world = builder().track<Health>().resource<Number>().build();
    const std::vector<Entity> all = handles(populate(world, 5000, Health{1}));
    Schedule frame(world);
    frame
        .fold<Number>(
            "total", [](Number& total, const Health& h) { total.value += h.now; },
            [](Number& into, const Number& from) { into.value += from.value; })
        .changed<Health>();
    const auto total = [&] {
        frame.run(1);
        return std::exchange(world.resource<Number>().value, -1);
    };
    CHECK(total() == 5000);
    CHECK(total() == -1);
    world.get<Health>(all[3000]).now = 11;
    CHECK(total() == 5010);
    world.remove(all[0]);
    CHECK(total() == 5009);
    world.spawn(Health{2});
    CHECK(total() == 5011);
}

TEST_CASE_METHOD(Scene, "an entity that begins to match counts as changed") {
    const Entity gains = world.spawn(Number{1}, Health{});
    const Entity loses = world.spawn(Number{2}, Health{}, Speed{}, Frozen{});
    world.spawn(Number{3}, Health{}, Speed{});
    const auto note = [](const Number& n, const Speed&, Res<Diary> diary) {
        diary->text += std::to_string(n.value);
    };
    frame.system("note", note).changed<Health>().without<Frozen>().serial();
    CHECK(run() == "3");
    world.attach(gains, Speed{});
    CHECK(run() == "1");
    world.detach<Frozen>(loses);
    CHECK(run() == "2");
    CHECK(run().empty());
}

TEST_CASE("steps that capture by reference keep their order") {
    World world = builder(std::max(2, thread_count())).shake().build();
    Schedule frame(world);
    std::string shared;
    for (const char letter : std::string("abcdef")) {
        frame.job("append", [&shared, letter] { toil(), shared += letter; });
    }
    for (int i = 0; i < 20; ++i) {
        frame.run(1);
        CHECK(std::exchange(shared, {}) == "abcdef");
    }
}

TEST_CASE("state changes come in the order of the steps that asked") {
    World world = builder(std::max(2, thread_count())).shake().build();
    Schedule play(world);
    const Schedule first(world);
    const Schedule second(world);
    weft::StateStack states;
    states.push(play);
    Gate second_has_asked;
    play.job("slow", [&] { second_has_asked.pass(), states.push(first); }).independent();
    play.job("quick", [&] { states.push(second), second_has_asked.open(); });
    states.run(1);
    CHECK((states.size() == 3 && states.is_top(second)));
}

TEST_CASE("state changes from one system come in the order of its parts") {
    struct Asker {
        void update(const Number& n) const { n.value == 4000 ? states->push(*first) : void(); }
        void post_update() const { states->push(*second); }
        weft::StateStack* states;
        const Schedule *first, *second;
    };
    World world = builder().shake().build();
    populate(world, 5000);
    Schedule play(world);
    const Schedule first(world);
    const Schedule second(world);
    weft::StateStack states;
    play.system("ask", Asker{&states, &first, &second});
    states.push(play);
    states.run(1);
    CHECK((states.size() == 3 && states.is_top(second)));
}

TEST_CASE_METHOD(Scene,
                 "a schedule that only draws sees what the simulation's fixed steps left over") {
    frame.fixed_step("steps", 1).job("step", [] {});
    Schedule drawing = GENERATE(false, true) ? Schedule(world, weft::local) : Schedule(world);
    double fraction = 0;
    drawing.job("draw", [&](Res<const Time> time) { fraction = time->fraction; });
    frame.run(1.25);
    drawing.run(1.25);
    CHECK(fraction == 0.25);
}

TEST_CASE_METHOD(Scene, "an error in a system names the system and the entity") {
    populate(world, 3);
    frame.system("aim", [](const Number& n, weft::Rng rng) { rng.chance(n.value == 2 ? 7 : 1); });
    check_error([&] { run(); }, {"'aim'", "entity 2v1", "probability"});
}

TEST_CASE("a schedule that is destroyed in another world's edit still calls on_detach") {
    struct Sounds {
        void update(const Number& /*number*/) const {}
        static void on_detach(Res<Diary> diary) { diary->text += "detached"; }
    };
    Scene room;
    std::optional<Schedule> frame(room.world);
    frame->system("sounds", Sounds{});
    make_world().edit([&](World&) { frame.reset(); });
    room.world.insert_all();
    CHECK(room.take_diary() == "detached");
}

TEST_CASE("the closure of a field's update has the rules of any closure") {
    using Scent = weft::Field<2, int>;
    World world = builder().shake().build();
    const Entity door = world.spawn(Frozen{});
    Scent scent({64, 64});
    for (int i = 0; int& value : scent.values()) {
        value = i++;
    }
    world.edit([&](World& w) {
        check_error(
            [&] { scent.update([&](const Scent::Stencil&) { return int(w.remove(door)); }); },
            {"closure"});
        scent.update([&](const Scent::Stencil& s) {
            w.insert(Number{s(0, 0)});
            return w.has<Frozen>(door) ? 1 : 0;
        });
    });
    CHECK(numbers(world, world.insert_all()) == sequence(64 * 64));
    CHECK(scent == Scent({64, 64}, weft::Edges::bounded, 1));
}

} // namespace test
