#pragma once

#include "common.hpp"

#include <weft/io.hpp>

#include <cmath>

struct Pos2D {
    float x, y;
};
struct Stats {
    float health, speed;
};
struct Name {
    std::string text;
};
struct Unit {
    Pos at;
};

extern std::string path;
extern weft::World loading_world;
extern weft::IdSet chunk;
