#include "melt/model.hpp"

#include <weft/bulk.hpp>
#include <weft/io/file.hpp>
#include <weft/sim/reorder.hpp>
#include <weft/sim/rng.hpp>

#include <cmath>
#include <functional>

namespace melt {

namespace {

/// The cube root of 4 / density, written out since `std::cbrt` differs between C libraries.
constexpr double lattice_constant = 1.6795961913825073;

Vector plus(const Vector& a, const Vector& b, double scale = 1) {
    return {a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]};
}

Vector lattice_site(std::size_t atom, std::size_t cells) {
    constexpr std::array<Vector, 4> basis{{{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}}};
    const std::size_t cell = atom / 4;
    const std::array corner{cell % cells, cell / cells % cells, cell / cells / cells};
    const Vector site =
        plus(basis[atom % 4], {double(corner[0]), double(corner[1]), double(corner[2])});
    return plus({}, site, lattice_constant);
}

void find_neighbours(weft::World& world) {
    world.resource<Neighbours>().build(world.query(), [](const Position& p) { return p.r; });
}

/// Each atom sums its own pairs, so that no two write to one.
constexpr auto feel_forces = [](weft::Entity atom, const Position& p, Force& force,
                                weft::Res<const Neighbours> grid) {
    Vector f{};
    double energy = 0;
    grid->for_each_neighbour(atom, p.r, [&](const Neighbours::Neighbour& other) {
        const double inverse_2 = 1 / other.distance_squared;
        const double inverse_6 = inverse_2 * inverse_2 * inverse_2;
        f = plus(f, other.offset, (24 - 48 * inverse_6) * (inverse_6 * inverse_2));
        energy += inverse_6 * (inverse_6 - 1);
    });
    force = {f, 2 * energy};
};

constexpr auto half_kick = [](Velocity& v, const Force& force) {
    v.v = plus(v.v, force.f, dt / 2);
};

/// Takes out the drift of the whole, and scales the rest to the first temperature.
void set_temperature(weft::World& world) {
    const Vector momentum = world.query().reduce(
        Vector{}, [](const Velocity& v) { return v.v; },
        [](const Vector& a, const Vector& b) { return plus(a, b); });
    const auto atoms = static_cast<double>(world.size());
    world.iterate([&](Velocity& v) { v.v = plus(v.v, momentum, -1 / atoms); });
    const double scale = std::sqrt(first_temperature / measure(world).temperature);
    world.iterate([&](Velocity& v) { v.v = plus({}, v.v, scale); });
}

Neighbours make_grid(double side) {
    return {weft::Box<3, double>::periodic({}, {side, side, side}), cutoff};
}

/// The grid is built afresh in each step, so a checkpoint leaves it out.
weft::World empty_world(double side) {
    return weft::Builder()
        .with<Position>("position", weft::plain)
        .with<Velocity>("velocity", weft::plain)
        .with<Force>("force", weft::plain)
        .resource(Start{side, 0}, "start", weft::plain)
        .resource(make_grid(side), "neighbours", weft::transient)
        .build();
}

} // namespace

weft::World build_world(std::size_t cells, std::uint64_t seed) {
    weft::World world = empty_world(static_cast<double>(cells) * lattice_constant);
    weft::spawn_n(world, 4 * cells * cells * cells, [=](std::size_t atom) {
        weft::Rng rng(seed, 0, atom);
        return std::tuple{Position{lattice_site(atom, cells)},
                          Velocity{{rng.normal(), rng.normal(), rng.normal()}}, Force{}};
    });
    set_temperature(world);
    find_neighbours(world);
    world.iterate(feel_forces);
    world.resource<Start>().pair_energy = measure(world).pair;
    return world;
}

weft::World load_world(const std::string& path) {
    weft::World world = empty_world(3 * cutoff);
    weft::load(world, path);
    world.resource<Neighbours>() = make_grid(world.resource<Start>().side);
    return world;
}

std::size_t steps_taken(const weft::World& world) {
    const auto& time = world.resource<weft::Time>();
    return time.elapsed > 0 ? time.tick + 1 : 0;
}

void add_dynamics(const weft::StepList& steps) {
    steps.system("first kick", half_kick);
    steps.system("drift", [](Position& p, const Velocity& v) { p.r = plus(p.r, v.v, dt); });
    steps.job("neighbours", find_neighbours);
    steps.system("forces", feel_forces);
    steps.system("second kick", half_kick);

    // Atoms that follow each other in memory then search the same cells.
    const auto sort = [](weft::World& world) {
        weft::reorder(world, [](const Position& p, weft::Res<const Neighbours> grid) {
            return grid->cell_of(p.r);
        });
    };
    steps.job("sort", sort).every(10);
}

Energies measure(weft::World& world) {
    const auto atoms = static_cast<double>(world.size());
    const double twice_kinetic = world.query().reduce(
        0.0, [](const Velocity& a) { return a.v[0] * a.v[0] + a.v[1] * a.v[1] + a.v[2] * a.v[2]; },
        std::plus{});
    const double pair = world.query().reduce(
        0.0, [](const Force& force) { return force.energy; }, std::plus{});
    // Three degrees of freedom went with the drift.
    return {twice_kinetic / (3 * atoms - 3), pair / atoms, (pair + twice_kinetic / 2) / atoms};
}

} // namespace melt
