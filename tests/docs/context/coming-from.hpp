#pragma once

#include "common.hpp"

struct Ghoul {};
struct Scared {};
struct Hunting {
    Pos prey;
};

extern weft::Entity player;
