#include <weft/weft.hpp>

struct Pos {
    float x, y, z;
};
struct Vel {
    float x, y, z;
};

int main() {
    weft::World world = weft::Builder().with<Pos>().with<Vel>().build();
    world.insert(Pos{}, Vel{1, 2, 3});
    world.insert_all();
    world.iterate([](Pos& p, const Vel& v) { p.x += v.x; });
}
