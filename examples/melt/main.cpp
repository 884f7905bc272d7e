#include "melt/model.hpp"
#include "program.hpp"
#include "series.hpp"
#include "state_hash.hpp"

#include <cstdio>

int main(int argc, char** argv) {
    std::size_t steps = 100;
    std::size_t cells = 20;
    std::uint64_t seed = 1;
    std::string csv;
    example::Program program("weft-melt", "A Lennard-Jones crystal melts. Energies are per atom.");
    program.number("--steps", steps, "How many to take");
    program.number("--cells", cells, "Lattice cells along each side, of four atoms each", 3, 500);
    program.number("--seed", seed, "Seed for the velocities");
    program.file("--csv", csv, "Write each step's temperature and energies");

    return program.run(argc, argv, [&] {
        weft::World world = melt::build_world(cells, seed);
        const double first_pair_energy = melt::measure(world).pair;
        weft::Schedule dynamics(world);
        melt::add_dynamics(dynamics);

        example::Series series(csv, "step,temperature,pair_energy,total_energy", steps);
        for (std::size_t step = 0; step <= steps; ++step) {
            if (step > 0) {
                dynamics.run(melt::dt);
            }
            const melt::Energies now =
                series.is_written() ? melt::measure(world) : melt::Energies{};
            series.add(step, {now.temperature, now.pair, now.total});
        }
        const double seconds = series.seconds();

        example::StateHash hash;
        world.query().serial().each([&](weft::Entity e, const melt::Position& p,
                                        const melt::Velocity& v) { hash.add(e, p, v); });
        const melt::Energies last = melt::measure(world);
        std::printf(
            "atoms=%zu steps=%zu initial_pair_energy=%.7f temperature=%.7f pair_energy=%.7f "
            "total_energy=%.7f seconds=%.3f hash=%s\n",
            world.size(), steps, first_pair_energy, last.temperature, last.pair, last.total,
            seconds, hash.text().c_str());
    });
}
