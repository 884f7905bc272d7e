// For schema.py. With a file, it prints the scene that results from that; with "schema", the
// schema; and with "sample", a random world.

#include "content/sample_world.hpp"

#include <iostream>

int main(int argc, char** argv) try {
    const std::string argument = argc > 1 ? argv[1] : "";
    weft::World world = content::builder().build();
    if (argument == "sample") {
        content::fill(world, 1, 100);
    } else if (argument != "schema") {
        weft::json::Scene::from_file(world, argument).spawn();
    }
    std::cout << (argument == "schema" ? weft::json::schema_of(world)
                                       : weft::json::scene_of(world, world.query().ids()));
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
