#pragma once

// Names that a program may well have for itself. If a header that it already includes declares one
// of them in namespace weft, the uses below become ambiguous. Include this after those headers.

#include "check.hpp"

#include <weft/weft.hpp>

// clang-format off
struct Position { int value = 1; };
struct Velocity { int value = 1; };
struct Transform { int value = 1; };
struct Health { int value = 1; };
struct Name { int value = 1; };
struct Child { int value = 1; };
struct Target { int value = 1; };
struct Rename { int value = 1; };
struct Next { int value = 1; };
struct Field { int value = 1; };
struct Relation { int value = 1; };
struct Prefab { int value = 1; };
struct Links { int value = 1; };
struct Series { int value = 1; };
struct Published { int value = 1; };
// clang-format on

inline constexpr int local = 1;

// An object, since a function would only gain an overload.
inline constexpr auto sweep = [](weft::World& world) { return world.remove(world.query().ids()); };

inline void use_everyday_names() {
    using namespace weft;

    CHECK(Position{}.value + Velocity{}.value + Transform{}.value + Health{}.value == 4);
    CHECK(Name{}.value + Child{}.value + Target{}.value + Rename{}.value + Next{}.value == 5);
    CHECK(Field{}.value + Relation{}.value + Prefab{}.value + Links{}.value == 4);
    CHECK(Series{}.value + Published{}.value + local == 3);

    World world = Builder().with<Position>().build();
    const Entity entity = world.spawn(Position{});
    CHECK(sweep(world) == 1 && !world.alive(entity));
}
