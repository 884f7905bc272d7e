// Compiled by vectorises.sh, once for each LOOP, and never run.

#include <weft/weft.hpp>

struct Pos {
    float x, y, z;
};
struct Vel {
    float x, y, z;
};

auto pass(weft::World& world, [[maybe_unused]] const float& dt) {
#if LOOP == 1
    return world.iterate([&](Pos& p, const Vel& v) {
        p.x += v.x * dt;
        p.y += v.y * dt;
        p.z += v.z * dt;
    });
#else
    return world.iterate([&](float& life) {
        life -= dt;
        return std::pair{life <= 0, life > 10};
    });
#endif
}
