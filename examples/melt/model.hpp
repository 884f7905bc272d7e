#pragma once

// A Lennard-Jones crystal that melts, in reduced units: mass, sigma and epsilon are 1.

#include <weft/schedule.hpp>
#include <weft/sim/grid.hpp>

#include <cstdint>

namespace melt {

using Vector = weft::Point<3, double>;

inline constexpr double density = 0.8442;
inline constexpr double cutoff = 2.5;
inline constexpr double first_temperature = 1.44;
inline constexpr double dt = 0.005;

struct Position {
    Vector r;
};
struct Velocity {
    Vector v;
};
struct Force {
    Vector f;
    double energy; ///< Half of that of each of the atom's pairs.
};

// Resources.

struct Start {
    double side; ///< Of the box.
    double pair_energy;
};
using Neighbours = weft::Grid<3, std::monostate, double>;

/// For each atom.
struct Energies {
    double temperature;
    double pair;
    double total;
};

/// Atoms on a face-centred cubic lattice of `cells` cubed, with their forces.
weft::World build_world(std::size_t cells, std::uint64_t seed);

/// From a file that `weft::save` wrote.
weft::World load_world(const std::string& path);

std::size_t steps_taken(const weft::World& world);

/// One step of velocity Verlet.
void add_dynamics(const weft::StepList& steps);

Energies measure(weft::World& world);

} // namespace melt
