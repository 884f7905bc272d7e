#pragma once

#include "common.hpp"

#include <weft/io.hpp>

#include <iostream>

struct Pos2D {
    float x, y;
};
struct Stats {
    float health, speed;
};

extern std::string path;
extern weft::World loading_world;
extern weft::IdSet chunk;
