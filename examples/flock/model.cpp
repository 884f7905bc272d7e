#include "flock/model.hpp"

#include <weft/bulk.hpp>
#include <weft/sim/reorder.hpp>
#include <weft/sim/rng.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

namespace flock {

using weft::Entity;
using weft::Res;

namespace {

constexpr float sight = 1;
constexpr float speed = 0.1F;
constexpr float neighbours_at_start = 10;

Vector plus(Vector a, Vector b, float scale = 1) {
    return {a[0] + scale * b[0], a[1] + scale * b[1]};
}

float length(Vector v) {
    return std::sqrt(v[0] * v[0] + v[1] * v[1]);
}

Vector at_full_speed(Vector v) {
    return length(v) > 0 ? plus({}, v, speed / length(v)) : Vector{speed, 0};
}

void survey(weft::World& world) {
    world.resource<Sky>().build(world.query(), [](const Position& p, const Velocity& v) {
        return std::pair{p.at, v};
    });
}

/// It reads its neighbours' velocities from the grid's copy, so it can write its own.
void steer(Entity self, const Position& p, Velocity& velocity, Company& company,
           Res<const Sky> sky) {
    Vector towards{};
    Vector heading{};
    Vector away{};
    std::uint32_t count = 0;
    sky->for_each_neighbour(self, p.at, [&](const Sky::Neighbour& other) {
        towards = plus(towards, other.offset);
        heading = plus(heading, other.value.v);
        away = plus(away, other.offset, -1 / (other.distance_squared + 0.01F));
        ++count;
    });
    company.count = count;

    const float each = 1 / static_cast<float>(std::max(count, 1U));
    Vector v = plus(velocity.v, towards, 0.003F * each); // Cohesion,
    v = plus(v, heading, 0.3F * each);                   // alignment,
    v = plus(v, away, 0.004F);                           // and separation.
    velocity.v = at_full_speed(v);
}

} // namespace

weft::World build_world(std::size_t birds, std::uint64_t seed) {
    const float area = static_cast<float>(birds) * std::numbers::pi_v<float> / neighbours_at_start;
    const float unit = std::max(std::sqrt(area / 12), sight);
    const auto plane = weft::Box<2>::periodic({0, 0}, {4 * unit, 3 * unit});
    weft::World world = weft::Builder()
                            .with<Position>()
                            .with<Velocity>()
                            .with<Company>()
                            .resource(Sky(plane, sight), "sky", weft::transient)
                            .build();

    weft::spawn_n(world, birds, [&](std::size_t i) {
        weft::Rng rng(seed, 0, i);
        return std::tuple{
            Position{{rng.uniform(0.0F, plane.high[0]), rng.uniform(0.0F, plane.high[1])}},
            Velocity{at_full_speed({float(rng.normal()), float(rng.normal())})}, Company{}};
    });
    return world;
}

void add_rules(const weft::StepList& steps) {
    steps.job("survey", survey);
    steps.system("steer", steer);
    steps.system("fly", [](Position& p, const Velocity& v, Res<const Sky> sky) {
        p.at = sky->box().wrap(plus(p.at, v.v));
    });
    const auto sort = [](weft::World& world) {
        weft::reorder(world,
                      [](const Position& p, Res<const Sky> sky) { return sky->cell_of(p.at); });
    };
    steps.job("sort", sort).every(16);
}

double mean_neighbours(weft::World& world) {
    return world.query().reduce(
               0.0, [](const Company& c) { return c.count; }, std::plus{}) /
           static_cast<double>(world.size());
}

double alignment(weft::World& world) {
    const Vector sum = world.query().reduce(
        Vector{}, [](const Velocity& v) { return v.v; },
        [](Vector a, Vector b) { return plus(a, b); });
    return length(sum) / speed / static_cast<double>(world.size());
}

std::size_t check_neighbours(weft::World& world, std::size_t sample) {
    survey(world);
    const std::size_t one_in = std::max<std::size_t>(world.size() / sample, 1);
    const auto is_checked = [&](Entity self, const Position& p, weft::View<const Position> all,
                                Res<const Sky> sky) {
        if (self.bits() % one_in != 0) {
            return false;
        }
        std::vector<Entity> found;
        std::vector<Entity> expected;
        sky->for_each_near(p.at, sight,
                           [&](const Sky::Neighbour& other) { found.push_back(other.entity); });
        all.each([&](Entity other, const Position& q) {
            const auto [x, y] = sky->box().offset(p.at, q.at);
            if (x * x + y * y <= sight * sight) {
                expected.push_back(other);
            }
        });
        if (!std::ranges::is_permutation(found, expected)) {
            throw std::logic_error("the grid and a search through all birds disagree");
        }
        return true;
    };
    return world.iterate(is_checked).size();
}

} // namespace flock
