#pragma once

// Boids on a plane whose edges meet. A bird sees as far as 1, and one step is the unit of time.

#include <weft/schedule.hpp>
#include <weft/sim/grid.hpp>

#include <cstdint>

namespace flock {

using Vector = weft::Point<2>;

struct Position {
    Vector at;
};
struct Velocity {
    Vector v;
};
/// How many others it saw in the latest step.
struct Company {
    std::uint32_t count;
};

/// A resource: where the birds are, and how they fly.
using Sky = weft::Grid<2, Velocity>;

/// The plane is four by three, and as large as gives each bird about ten neighbours.
weft::World build_world(std::size_t birds, std::uint64_t seed);
void add_rules(const weft::StepList& steps);

double mean_neighbours(weft::World& world);
/// From 0 if the birds fly every way, to 1 if they all fly one way.
double alignment(weft::World& world);

/// Compares the neighbours of about `sample` birds with a search through all. Returns how many it
/// checked, and throws std::logic_error if they differ.
std::size_t check_neighbours(weft::World& world, std::size_t sample);

} // namespace flock
