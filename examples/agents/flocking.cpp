#include "agents/models.hpp"

namespace agents {

namespace flocking {

using Sky = weft::PointSpace<2, double>;

struct Bird {
    Sky::Point heading;
    double sight, speed = 1, separation = 1, cohere = 0.03, match = 0.05, separate = 0.015;
};

void fly(Bird& bird, Sky::Place& place, Res<Sky> sky, weft::View<const Bird> others) {
    Sky::Point steer{};
    double seen = 0;
    sky->neighbours(place, bird.sight, [&](Entity other, const Sky::Point& to) {
        const bool is_close = to[0] * to[0] + to[1] * to[1] < bird.separation * bird.separation;
        const double pull = bird.cohere - (is_close ? bird.separate : 0);
        const Sky::Point& heading = others.get<Bird>(other).heading;
        steer = {steer[0] + pull * to[0] + bird.match * heading[0],
                 steer[1] + pull * to[1] + bird.match * heading[1]};
        ++seen;
    });
    const double x = bird.heading[0] + steer[0] / std::max(seen, 1.0);
    const double y = bird.heading[1] + steer[1] / std::max(seen, 1.0);
    const double length = std::sqrt(x * x + y * y);
    bird.heading = {x / length, y / length};
    sky->move(place,
              {(*place)[0] + bird.speed * x / length, (*place)[1] + bird.speed * y / length});
}

} // namespace flocking

Results run_flocking(weft::Builder builder, Rng rng, bool is_large) {
    using namespace flocking;
    const auto [side, birds, sight] =
        is_large ? std::tuple(150.0, 400, 15.0) : std::tuple(100.0, 200, 5.0);
    weft::World world = builder.with<Bird>()
                            .resource(Sky(weft::Box<2, double>::periodic({}, {side, side}), sight))
                            .build();
    for (int i = 0; i < birds; ++i) {
        const Sky::Point way{rng.normal(), rng.normal()};
        const double length = std::sqrt(way[0] * way[0] + way[1] * way[1]);
        world.spawn(Bird{{way[0] / length, way[1] / length}, sight},
                    Sky::Place({rng.uniform(0.0, side), rng.uniform(0.0, side)}));
    }
    weft::Schedule step(world);
    step.system("fly", fly).shuffled();
    for (int i = 0; i < 100; ++i) {
        step.run(1);
    }
    double seen = 0;
    world.query().serial().each([&](const Bird& bird, const Sky::Place& place, Res<const Sky> sky) {
        sky->neighbours(place, bird.sight, [&](Entity, const Sky::Point&) { ++seen; });
    });
    return {{"neighbours", seen / birds}};
}

} // namespace agents
