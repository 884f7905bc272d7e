#include "balls/model.hpp"

#include "support/fixtures.hpp"

#include <weft/io/snapshot.hpp>

#include <cmath>

namespace balls {

namespace {

struct Playground {
    explicit Playground(double dt = physics_step, const Rules& rules = {})
        : step(dt), world(build_world(weft::Builder().threads(test::thread_count()), rules)) {
        add_eraser(frame);
        add_physics(frame, world, step);
        add_projection(frame);
    }

    void add(Kind kind, int count, const Position* place = nullptr) {
        for (int i = 0; i < count; ++i) {
            add_ball(world.stage(), world.resource<Rules>(), world.resource<Added>(), kind, place);
        }
        world.insert_all();
    }
    void run(int steps = 1) {
        for (int i = 0; i < steps; ++i) {
            frame.run(step);
        }
    }

    double step;
    weft::World world;
    weft::Schedule frame{world};
};

struct OneBall : Playground {
    OneBall(Position p, Speed v, double dt)
        : Playground(dt), ball(world.spawn(p, v, Screen{}, Look{})) {}

    Position& position() { return world.get<Position>(ball); }
    Speed& speed() { return world.get<Speed>(ball); }

    weft::Entity ball;
};

} // namespace

TEST_CASE("a ball falls 100 units in its first second") {
    OneBall one({400, 500}, {0, 0}, 0.5);
    one.run(2);
    CHECK(one.position().y == 400);
    CHECK(one.speed().y == -200);
}

TEST_CASE("colliding balls settle into a heap without overlap, and a replay is exact") {
    Playground ground(physics_step, {.radius = 12, .collide = true});
    ground.add(Kind::plain, 200);
    ground.run(100);
    const weft::Snapshot falling = weft::snapshot(ground.world);
    ground.run(20);
    const std::string later = hash(ground.world);
    weft::restore(ground.world, falling);
    ground.run(20);
    CHECK(hash(ground.world) == later);

    ground.run(400);
    const auto places = ground.world.query().collect([](const Position& p) { return p; });
    float nearest = width;
    for (std::size_t i = 0; i < places.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) {
            nearest =
                std::min(nearest, std::hypot(places[i].x - places[j].x, places[i].y - places[j].y));
        }
    }
    CHECK(nearest > 23.5F);
    CHECK(ground.world
              .iterate([](const Position& p, const Speed& v) {
                  return p.y > 200 || std::hypot(v.x, v.y) > 30;
              })
              .empty());
}

TEST_CASE("ten balls around one point do not overlap, in a corner either") {
    for (int i = 0; i < 10; ++i) {
        const Position a = place_in_ring({0, 0}, i, 20);
        const Position b = place_in_ring({0, 0}, i + 1, 20);
        CHECK((std::hypot(a.x - b.x, a.y - b.y) >= 40 && a.x >= 19.9F && a.y >= 20));
    }
}

TEST_CASE("the screen's origin is at the top, and it shows a ball between two steps") {
    OneBall one({400, 500}, {600, 0}, physics_step);
    one.frame.run(1.45 * physics_step);
    CHECK(one.position().x == 410);
    CHECK(one.world.get<Screen>(one.ball).x == 404);
    CHECK(std::abs(one.world.get<Screen>(one.ball).y - 100) <= 1);
}

TEST_CASE("the walls reflect fully") {
    const float direction = GENERATE(-1.0F, 1.0F);
    OneBall one({400 + 375 * direction, 500}, {100 * direction, 0}, 0.125);
    one.run();
    CHECK(one.speed().x == -100 * direction);
    CHECK(one.position().x == 400 + 372.5F * direction);
}

TEST_CASE("the ground keeps 0.98 of the speed, whatever the step") {
    OneBall one({400, 120}, {0, 0}, GENERATE(0.003, 1.0 / 60, 0.047)); // It lands at 200 a second.
    while (one.speed().y <= 0) {
        one.run();
    }
    CHECK(std::abs(one.speed().y - 196) < 0.05F);
}

TEST_CASE("new balls are translucent, and their speeds span the range") {
    Playground ground;
    ground.add(Kind::plain, 2000);
    const auto [wrong, fast, steep] = ground.world.iterate([](const Speed& v, const Look& look) {
        return std::array{std::abs(v.x) > 250 || std::abs(v.y) > 150 || look.alpha == 255,
                          v.x > 240, v.y < -140};
    });
    CHECK(wrong.empty());
    CHECK_FALSE(fast.empty());
    CHECK_FALSE(steep.empty());
}

TEST_CASE("the eraser removes only the balls near it") {
    Playground ground;
    const std::array places{to_world({100, 100}), to_world({300, 100})};
    ground.add(Kind::plain, 10, &places[0]);
    ground.add(Kind::plain, 1, &places[1]);
    ground.world.resource<Erasers>().places = {{120, 480}};
    ground.run();
    CHECK(ground.world.size() == 1);
}

TEST_CASE("fixed balls stay, and transient ones last from two to five seconds") {
    Playground ground;
    const Position place{100, 300};
    ground.add(Kind::fixed, 1, &place);
    ground.add(Kind::transient, 200);
    ground.run(119);
    CHECK(ground.world.size() == 201);
    ground.run(182);
    CHECK(ground.world.query().collect([](const Position& p) { return p.y; }) ==
          std::vector{300.0F});
}

TEST_CASE("a dividing ball adds one at each bounce, up to the cap exactly") {
    Playground ground(physics_step, {.cap = 50});
    ground.world.spawn(Position{400, 21}, Speed{0, -300}, Screen{}, Look{}, Dividing{});
    ground.world.spawn(Position{400, 21}, Speed{0, -300}, Screen{}, Look{});
    ground.run();
    CHECK(ground.world.size() == 3);

    for (int i = 0; i < 40; ++i) {
        ground.world.spawn(Position{400, 21}, Speed{0, -300}, Screen{}, Look{}, Dividing{});
    }
    ground.run();
    CHECK(ground.world.size() == 50);
    ground.run(300);
    CHECK(ground.world.size() == 50);
}

} // namespace balls
