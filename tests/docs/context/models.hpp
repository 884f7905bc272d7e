#pragma once

#include "common.hpp"

struct Person {
    std::size_t age;
};
struct Census {
    std::array<int, 120> by_age{};
};
