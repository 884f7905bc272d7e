// Usage: polymer [DATA_FILE]. Bead-spring chains with FENE bonds, after Kremer and Grest, whose
// bonds are a relation. Prints the energies of each bead at the start and after 100 steps. Given a
// file, it only writes its first state there, for LAMMPS and polymer.lmp.

#include <weft/mpi.hpp>
#include <weft/sim.hpp>

#include <cmath>
#include <cstdio>
#include <fstream>

namespace {

using Vector = weft::Point<3, double>;
using Space = weft::Box<3, double>;
using weft::Entity;
using weft::mpi::GlobalId;

constexpr std::size_t beads_per_side = 10;
constexpr std::size_t beads = beads_per_side * beads_per_side * beads_per_side;
constexpr std::size_t chain_length = 50;
constexpr double spacing = 1.05;
constexpr double side = spacing * beads_per_side;
constexpr double cutoff = 1.122462048309373; // Where the repulsion ends: the sixth root of 2.
constexpr double dt = 0.005;
const Space space = Space::periodic({}, {side, side, side});

struct Place {
    Vector r;
};
struct Motion {
    Vector v;
    Vector force{};
    double pair_energy = 0;
    double bond_energy = 0;
};
struct Fene {
    double stiffness = 30;
    double longest = 1.5;
};

Vector plus(const Vector& a, const Vector& b, double scale) {
    return {a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]};
}

double squared(const Vector& a) {
    return a[0] * a[0] + a[1] * a[1] + a[2] * a[2];
}

/// The beads follow a path that winds through a lattice, and the whole drifts across the borders.
std::pair<Place, Motion> first_state(std::size_t bead) {
    const auto along = [](std::size_t steps) {
        const std::size_t place = steps % beads_per_side;
        const bool goes_back = steps / beads_per_side % 2 == 1;
        return spacing * (0.5 + double(goes_back ? beads_per_side - 1 - place : place));
    };
    weft::Rng rng(1, 0, bead);
    const auto any = [&] {
        return Vector{rng.uniform(-1, 1), rng.uniform(-1, 1), rng.uniform(-1, 1)};
    };
    const Vector site{along(bead / beads_per_side / beads_per_side), along(bead / beads_per_side),
                      along(bead)};
    const Place place{plus(site, any(), 0.05)};
    return {place, {plus({2, 2, 2}, any(), 1.7)}};
}

bool is_bonded_to_next(std::size_t bead) {
    return (bead + 1) % chain_length != 0;
}

void write_data(const char* path) {
    std::ofstream out(path);
    out.precision(17);
    out << "Chains\n\n"
        << beads << " atoms\n"
        << beads - beads / chain_length << " bonds\n1 atom types\n1 bond types\n";
    for (const char axis : {'x', 'y', 'z'}) {
        out << "0 " << side << ' ' << axis << "lo " << axis << "hi\n";
    }
    out << "\nAtoms\n\n";
    for (std::size_t bead = 0; bead < beads; ++bead) {
        const auto [x, y, z] = first_state(bead).first.r;
        out << bead + 1 << " 1 1 " << x << ' ' << y << ' ' << z << '\n';
    }
    out << "\nVelocities\n\n";
    for (std::size_t bead = 0; bead < beads; ++bead) {
        const auto [x, y, z] = first_state(bead).second.v;
        out << bead + 1 << ' ' << x << ' ' << y << ' ' << z << '\n';
    }
    out << "\nBonds\n\n";
    for (std::size_t bead = 0, bond = 0; bead < beads; ++bead) {
        if (is_bonded_to_next(bead)) {
            out << ++bond << " 1 " << bead + 1 << ' ' << bead + 2 << '\n';
        }
    }
}

/// All beads repel each other, and a bond pulls. Each bead takes half of each energy.
void feel_forces(weft::World& world, const weft::Grid<3, std::monostate, double>& grid) {
    world.iterate([&](Entity bead, const Place& at, Motion& motion, weft::Links<Fene> bonds,
                      weft::View<const Place> places) {
        motion = {motion.v};
        grid.for_each_neighbour(bead, at.r, [&](const auto& other) {
            const double inverse_6 = std::pow(other.distance_squared, -3);
            motion.force = plus(motion.force, other.offset,
                                (24 - 48 * inverse_6) * inverse_6 / other.distance_squared);
            motion.pair_energy += 2 * inverse_6 * (inverse_6 - 1) + 0.5;
        });
        for (const auto& [other, bond] : bonds.from(bead)) {
            const Vector offset = space.offset(at.r, places.get<Place>(other).r);
            const double slack = 1 - squared(offset) / (bond.longest * bond.longest);
            motion.force = plus(motion.force, offset, bond.stiffness / slack);
            motion.bond_energy -=
                bond.stiffness * bond.longest * bond.longest * std::log(slack) / 4;
        }
    });
}

void report(weft::mpi::Ranks& ranks, weft::World& world, int step) {
    const Vector sums = ranks.reduce(
        world.query(), Vector{},
        [](const Motion& m) {
            return Vector{squared(m.v) / 2, m.pair_energy, m.bond_energy};
        },
        [](const Vector& a, const Vector& b) { return plus(a, b, 1); });
    if (ranks.rank() == 0) {
        std::printf("%d %.15f %.15f %.15f\n", step, sums[0] / beads, sums[1] / beads,
                    sums[2] / beads);
    }
}

void simulate(weft::mpi::Ranks& ranks) {
    weft::World world = weft::mpi::builder()
                            .with<Place>("place")
                            .with<Motion>("motion")
                            .relation<Fene>("fene", {.symmetric = true})
                            .threads(1)
                            .build();
    Entity previous;
    for (std::size_t bead = 0; ranks.rank() == 0 && bead < beads; ++bead) {
        const auto [place, motion] = first_state(bead);
        const Entity entity = world.spawn(place, motion);
        if (bead > 0 && is_bonded_to_next(bead - 1)) {
            weft::Relation<Fene>(world).link(previous, entity);
        }
        previous = entity;
    }

    const weft::mpi::Decomposition<3, double> regions(space, ranks.size());
    weft::Grid<3, std::monostate, double> grid(regions.grid_box(ranks.rank(), cutoff), cutoff);
    const auto find_forces = [&] {
        weft::mpi::migrate(ranks, world.query(),
                           [&](const Place& p) { return regions.rank_of(p.r); });
        // A bond can be longer than the cutoff. Its far end gets a ghost all the same.
        weft::mpi::refresh_ghosts<Place>(
            ranks, world.query(), [&](const Place& p) { return regions.ranks_near(p.r, cutoff); });
        grid.build(world.query(), [](const Place& p) { return p.r; });
        feel_forces(world, grid);
    };
    const auto half_kick = [](Motion& m) { m.v = plus(m.v, m.force, dt / 2); };
    find_forces();
    report(ranks, world, 0);
    for (int step = 0; step < 100; ++step) {
        world.iterate(half_kick);
        world.iterate([](Place& p, const Motion& m) { p.r = plus(p.r, m.v, dt); });
        find_forces();
        world.iterate(half_kick);
    }
    report(ranks, world, 100);
}

} // namespace

int main(int argc, char** argv) {
    if (argc > 1) {
        write_data(argv[1]);
        return 0;
    }
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    {
        weft::mpi::Ranks ranks(MPI_COMM_WORLD);
        simulate(ranks);
    }
    MPI_Finalize();
}
