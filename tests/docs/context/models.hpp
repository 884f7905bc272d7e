#pragma once

#include "common.hpp"

#include <weft/series.hpp>

struct Person {
    std::size_t age;
};
struct Census {
    std::array<int, 120> by_age{};
};

extern std::uint64_t first_step, step;
