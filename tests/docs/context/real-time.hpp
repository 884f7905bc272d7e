#pragma once

#include "common.hpp"

#include <weft/changes.hpp>
#include <weft/io.hpp>
#include <weft/published.hpp>

#include <future>
#include <vector>

struct Mesh {
    Pos at;
    int colour;
};
struct Selected {};
struct Camera {
    Pos at;
};
struct Dot {
    Pos at;
    int colour;
};

extern weft::Schedule sim, drawing;

void draw(const Dot& dot);
weft::World load_level(const char* name);
