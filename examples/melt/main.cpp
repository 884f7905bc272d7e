#include "melt/model.hpp"
#include "program.hpp"
#include "series.hpp"
#include "state_hash.hpp"

#include <weft/io/file.hpp>

#include <cstdio>
#include <stdexcept>

namespace {

struct Options {
    std::size_t steps = 100;
    std::size_t cells = 20;
    std::uint64_t seed = 1;
    std::string csv;
    std::string checkpoint;
    std::size_t checkpoint_every = 10;
    std::string resume;
};

void run(const Options& options) {
    weft::World world = options.resume.empty() ? melt::build_world(options.cells, options.seed)
                                               : melt::load_world(options.resume);
    const std::size_t start = melt::steps_taken(world);
    if (start > options.steps) {
        throw std::runtime_error(options.resume + " is already at step " + std::to_string(start) +
                                 "; --steps counts from the very start");
    }
    weft::Schedule dynamics(world);
    melt::add_dynamics(dynamics);

    example::Series series(options.csv, "step,temperature,pair_energy,total_energy", options.steps,
                           start);
    for (std::size_t step = start; step <= options.steps; ++step) {
        if (step > start) {
            dynamics.run(melt::dt);
        }
        const melt::Energies now = series.is_written() ? melt::measure(world) : melt::Energies{};
        series.add(step, {now.temperature, now.pair, now.total});
        if (!options.checkpoint.empty() &&
            (step % options.checkpoint_every == 0 || step == options.steps)) {
            weft::save(world, options.checkpoint);
        }
    }
    const double seconds = series.seconds();

    example::StateHash hash;
    world.query().serial().each([&](weft::Entity e, const melt::Position& p,
                                    const melt::Velocity& v) { hash.add(e, p, v); });
    const melt::Energies last = melt::measure(world);
    std::printf("atoms=%zu steps=%zu initial_pair_energy=%.7f temperature=%.7f pair_energy=%.7f "
                "total_energy=%.7f seconds=%.3f hash=%s\n",
                world.size(), options.steps, world.resource<melt::Start>().pair_energy,
                last.temperature, last.pair, last.total, seconds, hash.text().c_str());
}

} // namespace

int main(int argc, char** argv) {
    Options options;
    example::Program program("weft-melt", "A Lennard-Jones crystal melts. Energies are per atom.");
    program.number("--steps", options.steps, "The step to end at");
    program.number("--cells", options.cells, "Lattice cells along each side, of four atoms each", 3,
                   500);
    program.number("--seed", options.seed, "Seed for the velocities");
    program.file("--csv", options.csv, "Write each step's temperature and energies");
    program.file("--checkpoint", options.checkpoint, "Save the state now and then, and at the end");
    program.number("--checkpoint-every", options.checkpoint_every, "Steps between checkpoints", 1);
    program.file("--resume", options.resume, "Go on from a checkpoint, with its cells and seed");
    return program.run(argc, argv, [&] { run(options); });
}
