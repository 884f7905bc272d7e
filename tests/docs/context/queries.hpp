#pragma once

#include "common.hpp"

struct Corpse {};
struct Target {
    weft::Entity entity;
};
struct Wind {
    Vel speed;
};

Vel towards(const Pos& place);
Vel operator+(const Vel& a, const Vel& b);
