#include <weft/io.hpp>

int main() {
    weft::World world = weft::Builder().with<std::string>("text", weft::serialized).build();
    const weft::Entity entity = world.spawn(std::string("kept"));
    const weft::Snapshot before = weft::snapshot(world);
    world.remove(entity);
    weft::restore(world, before);
    return world.get<std::string>(entity) == "kept" ? 0 : 1;
}
