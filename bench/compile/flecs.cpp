#include <flecs.h>

struct Pos {
    float x, y, z;
};
struct Vel {
    float x, y, z;
};

int main() {
    const flecs::world world;
    world.entity().set(Pos{}).set(Vel{1, 2, 3});
    world.each([](Pos& p, const Vel& v) { p.x += v.x; });
}
