#pragma once

#include "common.hpp"

#include <weft/sim.hpp>

enum class TeamId { red, blue };
inline constexpr TeamId red = TeamId::red;

struct Player {
    TeamId team;
};
struct Disc {
    float radius;
};

extern weft::Grid<2, Vel> sky;
