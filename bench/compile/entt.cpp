#include <entt/entity/registry.hpp>

struct Pos {
    float x, y, z;
};
struct Vel {
    float x, y, z;
};

int main() {
    entt::registry registry;
    const entt::entity entity = registry.create();
    registry.emplace<Pos>(entity);
    registry.emplace<Vel>(entity, Vel{1, 2, 3});
    registry.view<Pos, const Vel>().each([](Pos& p, const Vel& v) { p.x += v.x; });
}
