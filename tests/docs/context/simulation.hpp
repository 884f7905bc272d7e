#pragma once

#include "common.hpp"

#include <weft/sim.hpp>

enum class TeamId { red, blue };
inline constexpr TeamId red = TeamId::red;

struct Player {
    TeamId team;
};
struct Damage {
    float points;
};
struct Attack {
    weft::Entity target;
    Damage damage;
};
struct Disc {
    float radius;
};

extern weft::Grid<2, Vel> sky;
extern std::uint64_t seed, tick;
