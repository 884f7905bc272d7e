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
struct Vacuum {
    double sides = 0; ///< How much longer the box is along its last axis.
};
using Neighbours = weft::Grid<3, std::monostate, double>;

/// Energies are for each atom.
struct Measurement {
    std::size_t atoms;
    double temperature;
    double pair;
    double total;
};

using Box = weft::Box<3, double>;

/// The part of the crystal that this process has, and its way to the rest. This one has it all.
class Share {
public:
    virtual ~Share() = default;

    [[nodiscard]] virtual weft::Builder builder() const { return {}; }

    /// Takes its part of the whole, and returns the box in which to look for neighbours.
    virtual Box divide(const Box& whole) { return whole; }
    [[nodiscard]] virtual bool owns(const Vector& /*place*/) const { return true; }

    /// Called whenever the atoms have moved.
    virtual void exchange_atoms(weft::World& /*world*/) {}

    /// The sums of these over all parts.
    virtual Vector total(const Vector& mine) { return mine; }

    virtual void save(const weft::World& world, const std::string& path);
    virtual void load(weft::World& world, const std::string& path);
};

/// Atoms on a face-centred cubic lattice of `cells` cubed, with their forces.
weft::World build_world(Share& share, std::size_t cells, std::uint64_t seed, Vacuum vacuum = {});

/// From what `Share::save` wrote.
weft::World load_world(Share& share, const std::string& path);

std::size_t steps_taken(const weft::World& world);

/// One step of velocity Verlet.
void add_dynamics(Share& share, const weft::StepList& steps);

Measurement measure(Share& share, weft::World& world);

} // namespace melt
