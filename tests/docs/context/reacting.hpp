#pragma once

#include "common.hpp"

struct Body {
    float mass;
};
struct Debris {};
struct Physics {
    void add(weft::Entity entity, const Body& body);
};
void forget(weft::Entity entity);

void move_in_index(weft::Entity entity, const Pos& from, const Pos& to);
