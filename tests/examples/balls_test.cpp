#include "balls/model.hpp"
#include "support/fixtures.hpp"

#include <cmath>

namespace balls {

namespace {

struct OneBall {
    OneBall(Position p, Speed v) : ball(model.world().spawn(p, v, Screen{}, Look{})) {}

    Position& position() { return model.world().get<Position>(ball); }
    Speed& speed() { return model.world().get<Speed>(ball); }

    Model model{1, test::thread_count(), 20};
    weft::Entity ball;
};

} // namespace

TEST_CASE("a ball falls 100 units in its first second, and the screen's origin is at the top") {
    OneBall one({400, 500}, {0, 0});
    one.model.physics(0.5F);
    one.model.physics(0.5F);
    one.model.project();
    CHECK(one.position().y == 400);
    CHECK(one.speed().y == -200);
    CHECK(one.model.world().get<Screen>(one.ball).y == 200);
}

TEST_CASE("the walls reflect fully") {
    const float direction = GENERATE(-1.0F, 1.0F);
    OneBall one({400 + 375 * direction, 500}, {100 * direction, 0});
    one.model.physics(0.125F);
    CHECK(one.speed().x == -100 * direction);
    CHECK(one.position().x == 400 + 372.5F * direction);
}

TEST_CASE("the ground keeps 0.98 of the speed, whatever the step") {
    OneBall one({400, 120}, {0, 0}); // It lands at 200 units a second.
    const float dt = GENERATE(0.003F, 1.0F / 60, 0.047F);
    while (one.speed().y <= 0) {
        one.model.physics(dt);
    }
    CHECK(std::abs(one.speed().y - 196) < 0.05F);
}

TEST_CASE("new balls are translucent, and their speeds span the range") {
    Model model(7, test::thread_count(), 20);
    model.scatter(2000);
    model.world().insert_all();
    const auto [wrong, fast, steep] = model.world().iterate([](const Speed& v, const Look& look) {
        return std::array{std::abs(v.x) > 250 || std::abs(v.y) > 150 || look.alpha == 255,
                          v.x > 240, v.y < -140};
    });
    CHECK(wrong.empty());
    CHECK_FALSE(fast.empty());
    CHECK_FALSE(steep.empty());
}

TEST_CASE("the eraser removes only the balls near it") {
    Model model(1, test::thread_count(), 20);
    model.add_at(to_world({100, 100}), 10);
    model.add_at(to_world({300, 100}), 1);
    model.world().insert_all();
    CHECK(model.erase_near({120, 480}) == 10);
    CHECK(model.world().size() == 1);
}

} // namespace balls
