#include "schedule/support.hpp"

#include <map>

namespace test {

namespace {

/// Has every part, and tells of each call.
struct Chatty {
    void on_attach(Res<Diary> diary) const { diary->text += "attach "; }
    static void init(World& world) { world.resource<Diary>().text += "init "; }
    void pre_update(Res<Diary> diary) const { diary->text += "pre "; }
    [[nodiscard]] bool filter(const Health& h) const { return h.now >= least_health; }
    void on_add(Entity e, const Number& n, Res<Diary> diary) {
        diary->text += "+" + std::to_string(n.value) + " ";
        known[e] = n.value;
    }
    void on_remove(Entity e, Res<Diary> diary) {
        diary->text += "-" + std::to_string(known.extract(e).mapped()) + " ";
    }
    void update(const Number& /*n*/) { ++updates; }
    void post_update(Res<Diary> diary) {
        diary->text += std::to_string(std::exchange(updates, 0)) + " post ";
    }
    void on_detach(Res<Diary> diary) const { diary->text += "detach "; }

    int least_health = 0;
    int updates = 0;
    std::map<Entity, int> known;
};

struct Scale final {
    [[nodiscard]] bool update(Number& n) const { return (n.value *= *factor) > 10; }

    std::unique_ptr<int> factor;
};

} // namespace

TEST_CASE_METHOD(Scene, "an object's parts are called in order, as entities come and go") {
    const std::vector<Entity> e = handles(populate(world, 4, Health{}));
    Chatty chatty;
    const weft::System system = frame.system("chatty", std::ref(chatty)).without<Frozen>();
    CHECK(take_diary() == "attach ");
    check_error([&] { run(); }, {"'chatty'", "not const"});
    system.serial();

    CHECK(run() == "init pre +0 +1 +2 +3 4 post ");
    CHECK(run() == "pre 4 post ");

    world.remove(e[0]);
    world.attach(e[1], Frozen{});
    world.get<Health>(e[2]).now = -1;
    world.attach(e[3], Mortal{}); // It moves, and still matches.
    world.spawn(Number{4}, Health{});
    CHECK(run() == "pre -0 -1 -2 +4 2 post ");

    system.disable();
    chatty.least_health = -1;
    CHECK(run().empty());
    system.enable();
    CHECK(run() == "pre +2 3 post ");

    SECTION("removed") {
        system.remove();
    }
    SECTION("its schedule is destroyed") {
        frame = Schedule(world);
    }
    CHECK(take_diary() == "-2 -4 -3 detach ");
    CHECK(chatty.known.empty());
}

TEST_CASE_METHOD(Scene, "a system removed during a frame is told after it") {
    const weft::Group group = frame.group("group").serial();
    frame.job("remove", [&] { group.remove(); });
    group.system("chatty", Chatty{});
    frame.job("last", writes("last "));
    CHECK(run() == "attach init pre 0 post last detach ");
}

TEST_CASE_METHOD(Scene, "a system removed from a closure is told after its next frame") {
    const weft::System system = frame.system("chatty", Chatty{}).serial();
    run();
    world.access([&] { system.remove(); });
    CHECK(run() == "detach ");
}

TEST_CASE_METHOD(Scene, "an entity that has not changed still matches") {
    populate(world, 2, Health{});
    frame.system("chatty", Chatty{}).serial().changed<const Health>();
    CHECK(run() == "attach init pre +0 +1 2 post ");
    CHECK(run() == "pre 0 post ");
}

TEST_CASE_METHOD(Scene, "an object with a const update runs in parallel, and can capture") {
    populate(world, 5000);
    frame.remove_entities(frame.system("scale", Scale{std::make_unique<int>(3)}).capture());
    run();
    CHECK(numbers(world) == std::vector{0, 3, 6, 9});
}

TEST_CASE_METHOD(Scene, "after on_add throws, each entity is still announced once") {
    struct Picky {
        void update(const Number& /*n*/) const {}
        void on_add(const Number& n, Res<Diary> diary) {
            if (n.value == 2 && !std::exchange(has_thrown, true)) {
                throw std::out_of_range("planted");
            }
            diary->text += std::to_string(n.value);
        }
        bool has_thrown = false;
    };
    populate(world, 4);
    frame.system("picky", Picky{});
    CHECK_THROWS_AS(run(), std::out_of_range);
    CHECK(run() == "0123");
}

TEST_CASE("a schedule may outlive its world") {
    Scene scene;
    scene.frame.system("chatty", Chatty{}).serial();
    populate(scene.world, 2, Health{});
    scene.run();
    scene.world = builder().resource<Diary>().build();
    scene.frame = Schedule(scene.world);
    CHECK(scene.run().empty());
}

} // namespace test
