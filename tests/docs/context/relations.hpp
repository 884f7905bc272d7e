#pragma once

#include "common.hpp"

#include <weft/relation.hpp>

struct Knows {
    float weight;
};
struct OwnedBy {};
struct Risk {
    float p;
};
struct Sick {};

extern weft::Entity a, b;
