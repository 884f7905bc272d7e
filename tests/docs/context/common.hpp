#pragma once

// What the manual's fragments take for granted. It is compiled, and never linked.

#include <weft/schedule.hpp>

#include <cstdio>
#include <string>

struct Pos {
    float x, y, z;
};
struct Vel {
    float x, y;
};
struct Health {
    float now, max;
};
struct Regen {
    float rate;
};
struct Score {
    int points;
};
struct Sprite {
    void place(const Pos& at);
    float x;
};
struct Burning {};
struct Frozen {};
struct Mortal {};

extern weft::Builder builder;
extern weft::World world;
extern weft::Schedule frame;
extern weft::IdSet ids;
extern double dt;
