#pragma once

#include "common.hpp"

#include <weft/changes.hpp>
#include <weft/hierarchy.hpp>
#include <weft/mut.hpp>

struct Body {
    float mass;
};
struct Debris {};
struct Physics {
    void add(weft::Entity entity, const Body& body);
};
struct Local {
    Pos offset;
};
struct Global {
    Local from_origin;
};

Global operator*(const Global& parent, const Local& child);
void forget(weft::Entity entity);

extern weft::Entity wheel, car;
extern weft::IdSet wrecked;
void move_in_index(weft::Entity entity, const Pos& from, const Pos& to);
