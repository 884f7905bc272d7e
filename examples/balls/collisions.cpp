// Balls that overlap push each other apart, as a damped spring would. Each ball sums the pushes on
// itself, from the grid's copy of the others, so the order in which workers take them is no matter.

#include "balls/collisions.hpp"

#include <weft/sim/grid.hpp>

#include <algorithm>
#include <cmath>

namespace balls {

namespace {

using Neighbours = weft::Grid<2, Speed>;

/// A push crosses one ball in each, and must reach the top of a heap before that sags.
constexpr int substeps = 5;

// As parts of what would undo an overlap, or a speed, in one substep. A ball has up to six
// neighbours, so much more would be unstable.
constexpr float stiffness = 0.25F;
constexpr float damping = 0.12F;
constexpr float friction = 0.03F;

/// Balls that start inside each other part at about this speed.
constexpr float fastest_parting = 120;

/// The change in a ball's speed from one contact. `normal` points at the other side, which moves at
/// `relative` to the ball.
Speed push(float overlap, Speed normal, Speed relative, float dt) {
    const float parting = relative.x * normal.x + relative.y * normal.y;
    const float spring = parting < fastest_parting ? stiffness * overlap / dt : 0;
    const float strength = std::clamp(spring, 0.0F, fastest_parting) - damping * parting;
    const float along = std::max(strength, 0.0F);
    return {friction * relative.x - along * normal.x, friction * relative.y - along * normal.y};
}

void collide(weft::Entity ball, Position& p, Speed& v, const Neighbours& neighbours, float radius,
             float dt) {
    Speed change{0, -gravity * dt};
    const auto touch = [&](float overlap, Speed normal, Speed other) {
        if (overlap > 0) {
            const Speed own = push(overlap, normal, {other.x - v.x, other.y - v.y}, dt);
            change = {change.x + own.x, change.y + own.y};
        }
    };
    neighbours.for_each_neighbour(ball, {p.x, p.y}, [&](const Neighbours::Neighbour& n) {
        const float distance = std::sqrt(n.distance_squared);
        const Speed normal = distance > 0 ? Speed{n.offset[0] / distance, n.offset[1] / distance}
                                          : Speed{ball < n.entity ? 1.0F : -1.0F, 0};
        touch(2 * radius - distance, normal, n.value);
    });
    touch(radius - p.y, {0, -1}, {});
    touch(radius - p.x, {-1, 0}, {});
    touch(p.x + radius - width, {1, 0}, {});

    // In a crowd that overlaps deeply, the pushes could add up without end.
    constexpr float fastest = 1000;
    v = {std::clamp(v.x + change.x, -fastest, fastest),
         std::clamp(v.y + change.y, -fastest, fastest)};
    p = {std::clamp<float>(p.x + v.x * dt, 0, width), std::max(p.y + v.y * dt, 0.0F)};
}

} // namespace

void add_collisions(const weft::StepList& steps, const Rules& rules, float dt) {
    const float radius = rules.radius;
    const auto take_substeps = [radius, dt = dt / substeps,
                                neighbours =
                                    Neighbours(weft::Box<2>::bounded({0, 0}, {width, height}),
                                               2 * radius)](weft::World& world) mutable {
        for (int i = 0; i < substeps; ++i) {
            neighbours.build(world.query(), [](const Position& p, const Speed& v) {
                return std::pair{weft::Point<2>{p.x, p.y}, v};
            });
            world.query().without<Fixed>().each([&](weft::Entity ball, Position& p, Speed& v) {
                collide(ball, p, v, neighbours, radius, dt);
            });
        }
    };
    steps.job("collide", take_substeps).when([](weft::Res<const Rules> now) {
        return now->collide;
    });
}

} // namespace balls
