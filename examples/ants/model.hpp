#pragma once

#include <weft/field.hpp>
#include <weft/schedule.hpp>

namespace ants {

using Scent = weft::Field<2, float>;
using Food = weft::Field<2, std::int32_t>; ///< What lies in the nest's cell has been brought home.
using Cell = Food::Cell;

struct Ant {
    Cell cell;
    std::int32_t heading; ///< One of the eight neighbours, counted around.
    std::int32_t load;
};

/// How the run began, for whoever reads a checkpoint.
struct Settings {
    std::uint64_t seed = 0;
    std::int64_t food_at_start = 0;
};

struct Carried {
    std::int64_t food = 0;
};

inline Cell nest_of(const Food& food) {
    return {food.extent().x / 2, food.extent().y / 2};
}

/// With no ants and no cells: for `populate`, or for a checkpoint.
weft::World build_world(std::uint64_t seed);
void populate(weft::World& world, int size, std::size_t ants);
void add_rules(weft::Schedule& rules);

} // namespace ants
