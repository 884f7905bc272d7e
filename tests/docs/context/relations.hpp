#pragma once

#include "common.hpp"

#include <weft/relation.hpp>

struct Knows {
    float weight;
};
struct OwnedBy {};
extern weft::Entity a, b;
