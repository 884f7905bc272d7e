#include "balls/model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace balls {

namespace {

constexpr float eraser_reach = 60;

void fall(Position& p, Speed& v, float dt) {
    p.x += v.x * dt;
    p.y += (v.y - gravity * dt / 2) * dt;
    v.y -= gravity * dt;
}

void bounce(Position& p, Speed& v, float radius) {
    const float right = width - radius;
    if (p.x < radius || p.x > right) {
        const float wall = std::clamp(p.x, radius, right);
        v.x = std::copysign(v.x, wall - p.x);
        p.x = std::clamp(2 * wall - p.x, radius, right);
    }
    if (p.y < radius) {
        // The speed at the moment of contact, without what the ball gained below the ground.
        const float impact = std::sqrt(std::max(0.0F, v.y * v.y - 2 * gravity * (radius - p.y)));
        v.y = ground_restitution * impact;
        p.y = radius;
    }
}

} // namespace

Position to_world(Screen point) {
    return {static_cast<float>(point.x), static_cast<float>(height - point.y)};
}

Model::Model(std::uint64_t seed, int threads, float radius)
    : world_(weft::Builder()
                 .with<Position>()
                 .with<Speed>()
                 .with<Screen>()
                 .with<Look>()
                 .threads(threads)
                 .build()),
      random_(seed), radius_(radius) {}

void Model::add_at(Position place, std::size_t count) {
    const auto byte = [&](float low, float high) {
        return static_cast<std::uint8_t>(uniform(low, high));
    };
    const Position inside{std::clamp(place.x, radius_, width - radius_),
                          std::max(place.y, radius_)};
    for (std::size_t i = 0; i < count; ++i) {
        // Named, since the order in which arguments are evaluated differs between compilers.
        const Speed speed{uniform(-250, 250), uniform(-150, 150)};
        const Look look{byte(0, 255), byte(0, 255), byte(0, 255), byte(100, 220)};
        world_.insert(inside, speed, look, Screen{});
    }
}

void Model::scatter(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
        add_at({uniform(radius_, width - radius_), uniform(radius_, height - radius_)}, 1);
    }
}

std::size_t Model::erase_near(Position place) {
    const float reach = std::max(eraser_reach, radius_);
    const weft::IdSet near = world_.iterate([=](const Position& p) {
        const float dx = p.x - place.x;
        const float dy = p.y - place.y;
        return dx * dx + dy * dy <= reach * reach;
    });
    return world_.remove(near);
}

void Model::physics(float dt) {
    world_.iterate([dt, radius = radius_](Position& p, Speed& v) {
        fall(p, v, dt);
        bounce(p, v, radius);
    });
}

void Model::project() {
    world_.iterate([](const Position& p, Screen& s) {
        s = {static_cast<int>(p.x), height - static_cast<int>(p.y)};
    });
}

std::uint64_t Model::hash() {
    std::uint64_t hash = 1;
    const auto absorb = [&](std::uint64_t word) {
        hash = std::rotl((hash ^ word) * 0x9e37'79b9'7f4a'7c15, 31);
    };
    world_.query().serial().each([&](weft::Entity ball, const Position& p, const Speed& v,
                                     const Screen& screen, const Look& look) {
        absorb(ball.bits());
        absorb(std::bit_cast<std::uint64_t>(p));
        absorb(std::bit_cast<std::uint64_t>(v));
        absorb(std::bit_cast<std::uint64_t>(screen));
        absorb(std::bit_cast<std::uint32_t>(look));
    });
    return hash;
}

/// The standard distributions differ between standard libraries; this does not.
float Model::uniform(float low, float high) {
    return low + (high - low) * static_cast<float>(random_() >> 40) * 0x1p-24F;
}

} // namespace balls
