#include "balls/model.hpp"

#include "balls/collisions.hpp"
#include "state_hash.hpp"

#include <weft/sim/rng.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace balls {

using weft::Res;

namespace {

constexpr float eraser_reach = 60;

void fall(Position& p, Speed& v, float dt) {
    p.x += v.x * dt;
    p.y += (v.y - gravity * dt / 2) * dt;
    v.y -= gravity * dt;
}

/// Returns whether it met a wall or the ground.
bool bounce(Position& p, Speed& v, float radius) {
    const float right = width - radius;
    const bool at_wall = p.x < radius || p.x > right;
    const bool at_ground = p.y < radius;
    if (at_wall) {
        const float wall = std::clamp(p.x, radius, right);
        v.x = std::copysign(v.x, wall - p.x);
        p.x = std::clamp(2 * wall - p.x, radius, right);
    }
    if (at_ground) {
        // The speed at the moment of contact, without what the ball gained below the ground.
        const float impact = std::sqrt(std::max(0.0F, v.y * v.y - 2 * gravity * (radius - p.y)));
        v.y = ground_restitution * impact;
        p.y = radius;
    }
    return at_wall || at_ground;
}

/// Among collisions, which turn a ball round at an edge themselves: whether it is leaving the
/// ground.
bool is_rebounding(Position p, Speed v, float radius) {
    return v.y > 20 && p.y < radius + v.y * static_cast<float>(physics_step);
}

Speed random_speed(weft::Rng& rng) {
    return {rng.uniform(-250.0F, 250.0F), rng.uniform(-150.0F, 150.0F)};
}

Look random_look(weft::Rng& rng) {
    const auto byte = [&](std::uint8_t low, std::uint8_t high) { return rng.integer(low, high); };
    return {byte(0, 255), byte(0, 255), byte(0, 255), byte(100, 220)};
}

/// A shared counter would let timing decide who divides near the cap, so a job decides first.
void add_division(const weft::StepList& steps, weft::World& world, const weft::Capture& bounced) {
    const weft::Capture parents =
        steps.system("may divide", [] { return true; }).with<Dividing>().in(bounced).capture();

    steps.job(
        "ration", parents,
        [all = world.query()](const weft::IdSet& ids, Res<const Rules> rules, Res<Quota> quota) {
            std::vector<weft::Entity> sorted(ids.begin(), ids.end());
            std::ranges::sort(sorted);
            const std::size_t room = rules->cap - std::min(rules->cap, all.count());
            quota->first_refused = room < sorted.size() ? sorted[room] : weft::Entity{};
        });

    steps
        .system("divide",
                [](weft::Entity ball, const Position& p, const Look& look, weft::Stage stage,
                   Res<const Quota> quota, weft::Rng rng) {
                    if (!quota->first_refused || ball < quota->first_refused) {
                        const Speed speed = random_speed(rng);
                        stage.insert(p, Speed{speed.x, 2 * std::abs(speed.y)}, look, Screen{},
                                     Dividing{});
                    }
                })
        .in(parents);
}

} // namespace

Position to_world(Screen point) {
    return {static_cast<float>(point.x), static_cast<float>(height - point.y)};
}

Screen to_screen(Position p) {
    return {static_cast<int>(p.x), height - static_cast<int>(p.y)};
}

weft::World build_world(weft::Builder builder, const Rules& rules) {
    builder.with<Position>("position").with<Speed>("speed").with<Screen>("screen");
    builder.with<Look>("look").with<Fixed>("fixed").with<Dividing>("dividing");
    builder.with<Transient>("transient").with<Setup>("setup");
    return builder.seed(rules.seed)
        .resource(rules)
        .resource<Added>()
        .resource<Erasers>("erasers", weft::transient)
        .resource<Quota>()
        .build();
}

void add_ball(weft::Stage stage, const Rules& rules, Added& added, Kind kind,
              const Position* place) {
    weft::Rng rng(rules.seed, 0, added.count++);
    const float r = rules.radius;
    const Position p = place != nullptr
                           ? Position{std::clamp(place->x, r, width - r), std::max(place->y, r)}
                           : Position{rng.uniform(r, width - r), rng.uniform(r, height - r)};
    const Speed v = random_speed(rng);
    const Look look = random_look(rng);
    const Screen s = to_screen(p);
    switch (kind) {
    case Kind::plain: stage.insert(p, v, look, s); break;
    case Kind::fixed: stage.insert(p, Speed{}, look, s, Fixed{}); break;
    case Kind::dividing: stage.insert(p, v, look, s, Dividing{}); break;
    case Kind::transient: stage.insert(p, v, look, s, Transient{rng.uniform(2.0F, 5.0F)}); break;
    }
}

Position place_in_ring(Position centre, int i, float radius) {
    const float ring = 3.3F * radius;
    const float room = std::min(ring + radius, width / 2.0F);
    const float angle = static_cast<float>(i) * std::numbers::pi_v<float> / 5;
    return {std::clamp(centre.x, room, width - room) + ring * std::cos(angle),
            std::max(centre.y, room) + ring * std::sin(angle)};
}

void add_eraser(const weft::StepList& steps) {
    const weft::Group eraser =
        steps.group("eraser").when([](Res<const Erasers> e) { return !e->places.empty(); });
    const auto is_near = [](const Position& p, Res<const Erasers> erasers, Res<const Rules> rules) {
        const float reach = std::max(eraser_reach, rules->radius);
        return std::ranges::any_of(erasers->places, [&](Position at) {
            return (p.x - at.x) * (p.x - at.x) + (p.y - at.y) * (p.y - at.y) <= reach * reach;
        });
    };
    eraser.remove_entities(eraser.system("near pointer", is_near).capture());
}

void add_physics(const weft::StepList& steps, weft::World& world, double step) {
    const weft::Group physics = steps.fixed_step("physics", step, 3);
    const auto dt = static_cast<float>(step);

    add_collisions(physics, world.resource<const Rules>(), dt);
    physics.system("fall", [dt](Position& p, Speed& v) { fall(p, v, dt); })
        .without<Fixed>()
        .when([](Res<const Rules> rules) { return !rules->collide; });
    const auto meet_edge = [](Position& p, Speed& v, Res<const Rules> rules) {
        return rules->collide ? is_rebounding(p, v, rules->radius) : bounce(p, v, rules->radius);
    };
    const weft::System bouncing = physics.system("bounce", meet_edge).without<Fixed>();
    const weft::System ageing = physics.system("age", [dt](Transient& life, Look& look) {
        life.left -= dt;
        look.alpha = static_cast<std::uint8_t>(std::clamp<float>(255 * life.left, 0, look.alpha));
        return life.left <= 0;
    });
    add_division(physics, world, bouncing.capture());
    physics.remove_entities(ageing.capture());
}

void add_projection(const weft::StepList& steps) {
    // Between the last two physics steps, so that motion is smooth at any frame rate.
    steps.system("project",
                 [](const Position& p, const Speed& v, Screen& s, Res<const weft::Time> time) {
                     const auto back = static_cast<float>((1 - time->fraction) * physics_step);
                     s = to_screen({p.x - v.x * back, p.y - v.y * back});
                 });
}

std::string hash(weft::World& world) {
    example::StateHash hash;
    world.query().serial().each([&](weft::Entity ball, const Position& p, const Speed& v,
                                    const Screen& screen,
                                    const Look& look) { hash.add(ball, p, v, screen, look); });
    return hash.text();
}

} // namespace balls
