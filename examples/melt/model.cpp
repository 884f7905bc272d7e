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

void find_neighbours(Share& share, weft::World& world) {
    share.exchange_atoms(world);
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
void set_temperature(Share& share, weft::World& world, std::size_t atoms) {
    const Vector momentum = share.total(world.query().reduce(
        Vector{}, [](const Velocity& v) { return v.v; },
        [](const Vector& a, const Vector& b) { return plus(a, b); }));
    world.iterate([&](Velocity& v) { v.v = plus(v.v, momentum, -1 / static_cast<double>(atoms)); });
    const double scale = std::sqrt(first_temperature / measure(share, world).temperature);
    world.iterate([&](Velocity& v) { v.v = plus({}, v.v, scale); });
}

Neighbours make_grid(Share& share, double side, Vacuum vacuum) {
    return {share.divide(Box::periodic({}, {side, side, side * (1 + vacuum.sides)})), cutoff};
}

/// The grid is built afresh in each step, so a checkpoint leaves it out.
weft::World empty_world(Share& share, double side, Vacuum vacuum) {
    return share.builder()
        .with<Position>("position")
        .with<Velocity>("velocity")
        .with<Force>("force")
        .resource(Start{side, 0}, "start")
        .resource(vacuum, "vacuum")
        .resource(make_grid(share, side, vacuum), "neighbours", weft::transient)
        .build();
}

} // namespace

void Share::save(const weft::World& world, const std::string& path) {
    weft::save(world, path);
}

void Share::load(weft::World& world, const std::string& path) {
    weft::load(world, path);
}

weft::World build_world(Share& share, std::size_t cells, std::uint64_t seed, Vacuum vacuum) {
    weft::World world = empty_world(share, static_cast<double>(cells) * lattice_constant, vacuum);
    const std::size_t atoms = 4 * cells * cells * cells;
    std::vector<std::size_t> own;
    for (std::size_t atom = 0; atom < atoms; ++atom) {
        if (share.owns(lattice_site(atom, cells))) {
            own.push_back(atom);
        }
    }
    weft::spawn_n(world, own.size(), [&](std::size_t i) {
        weft::Rng rng(seed, 0, own[i]);
        return std::tuple{Position{lattice_site(own[i], cells)},
                          Velocity{{rng.normal(), rng.normal(), rng.normal()}}, Force{}};
    });
    set_temperature(share, world, atoms);
    find_neighbours(share, world);
    world.iterate(feel_forces);
    world.resource<Start>().pair_energy = measure(share, world).pair;
    return world;
}

weft::World load_world(Share& share, const std::string& path) {
    weft::World world = empty_world(share, 3 * cutoff, {});
    share.load(world, path);
    world.resource<Neighbours>() =
        make_grid(share, world.resource<Start>().side, world.resource<Vacuum>());
    return world;
}

std::size_t steps_taken(const weft::World& world) {
    const auto& time = world.resource<weft::Time>();
    return time.elapsed > 0 ? time.tick + 1 : 0;
}

void add_dynamics(Share& share, const weft::StepList& steps) {
    steps.system("first kick", half_kick);
    steps.system("drift", [](Position& p, const Velocity& v) { p.r = plus(p.r, v.v, dt); });
    steps.job("neighbours", [&share](weft::World& world) { find_neighbours(share, world); });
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

Measurement measure(Share& share, weft::World& world) {
    const auto speed_squared = [](const Velocity& a) {
        return a.v[0] * a.v[0] + a.v[1] * a.v[1] + a.v[2] * a.v[2];
    };
    const auto energy = [](const Force& force) { return force.energy; };
    const auto [atoms, twice_kinetic, pair] =
        share.total({static_cast<double>(world.query().count()),
                     world.query().reduce(0.0, speed_squared, std::plus{}),
                     world.query().reduce(0.0, energy, std::plus{})});
    // Three degrees of freedom went with the drift.
    return {static_cast<std::size_t>(atoms), twice_kinetic / (3 * atoms - 3), pair / atoms,
            (pair + twice_kinetic / 2) / atoms};
}

} // namespace melt
