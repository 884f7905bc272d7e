// Taking data out to a physics engine and putting it back. The engine here is a toy, but like a
// real one it knows nothing of entities, and wants arrays of its own.

#include <weft/bulk.hpp>
#include <weft/weft.hpp>

#include <cstdio>
#include <functional>
#include <span>
#include <vector>

namespace engine {

struct Body {
    float height, speed;
};

void step(std::span<Body> bodies, float dt) {
    for (Body& body : bodies) {
        body.speed -= 10 * dt;
        body.height += body.speed * dt;
    }
}

} // namespace engine

struct Height {
    float value;
};
struct Speed {
    float value;
};
struct Asleep {};

int main() {
    weft::World world = weft::Builder().with<Height>().with<Speed>().with<Asleep>().build();

    // In: data that exists already, say from a level file.
    const std::vector heights(100'000, Height{100});
    const std::vector speeds(100'000, Speed{0});
    weft::spawn_from(world, heights, speeds);
    weft::clone(world, world.spawn(Height{100}, Speed{0}, Asleep{}), 999);

    const weft::Query awake = world.query().with<Height, Speed>().without<Asleep>();
    for (int frame = 0; frame < 8; ++frame) {
        // Out: a copy in the engine's layout, in storage order.
        std::vector<engine::Body> bodies = awake.collect([](const Height& h, const Speed& s) {
            return engine::Body{h.value, s.value};
        });

        engine::step(bodies, 0.125F);

        // Back: with no structural call in between, a serial query meets the rows in that order.
        awake.serial().spans(
            [next = bodies.begin()](std::span<Height> h, std::span<Speed> s) mutable {
                for (std::size_t i = 0; i < h.size(); ++i, ++next) {
                    h[i].value = next->height;
                    s[i].value = next->speed;
                }
            });
    }

    const auto mean_height = [](const weft::Query& query) {
        const double total = query.reduce(
            0.0, [](const Height& h) { return h.value; }, std::plus{});
        return total / static_cast<double>(query.count());
    };
    std::printf("awake_height=%g asleep_height=%g\n", mean_height(awake),
                mean_height(world.query().with<Asleep>()));
}
