#include "melt/run.hpp"

#include "progress.hpp"
#include "state_hash.hpp"

#include <weft/trajectory.hpp>

#include <cstdio>
#include <optional>
#include <stdexcept>

namespace melt {

Options::Options(example::Program& program) {
    program.number("--steps", steps, "The step to end at");
    program.number("--cells", cells, "Lattice cells along each side, of four atoms each", 3, 500);
    program.number("--seed", seed, "Seed for the velocities");
    program.number("--vacuum", vacuum.sides, "Empty space beside the crystal, in its own lengths",
                   0, 100);
    program.file("--csv", csv, "Write each step's temperature and energies");
    program.file("--checkpoint", checkpoint, "Save the state now and then, and at the end");
    program.number("--checkpoint-every", checkpoint_every, "Steps between checkpoints", 1);
    program.file("--resume", resume, "Go on from a checkpoint, with its cells, vacuum and seed");
}

void run(Share& share, const Options& options, Reports reports) {
    weft::World world = options.resume.empty()
                            ? build_world(share, options.cells, options.seed, options.vacuum)
                            : load_world(share, options.resume);
    const std::size_t start = steps_taken(world);
    if (start > options.steps) {
        throw std::runtime_error(options.resume + " is already at step " + std::to_string(start) +
                                 "; --steps counts from the very start");
    }
    weft::Schedule dynamics(world);
    add_dynamics(share, dynamics);
    const example::Inspection inspection(options.inspect, dynamics);

    std::optional<example::Progress> progress;
    if (reports == Reports::yes) {
        progress.emplace(
            options.csv,
            std::vector<std::string>{"step", "temperature", "pair_energy", "total_energy"},
            options.steps, start);
    }
    std::optional<weft::Trajectory> trajectory;
    if (!options.trajectory.empty()) {
        trajectory.emplace(options.trajectory, start);
    }
    for (std::size_t step = start; step <= options.steps; ++step) {
        if (step > start) {
            dynamics.run(dt);
        }
        const Measurement now = options.csv.empty() ? Measurement{} : measure(share, world);
        if (progress) {
            progress->add(step, {now.temperature, now.pair, now.total});
        }
        if (trajectory && step % options.trajectory_every == 0) {
            trajectory->add<Position, Velocity>(step, world.query(),
                                                world.resource<const Neighbours>().box());
        }
        if (!options.checkpoint.empty() &&
            (step % options.checkpoint_every == 0 || step == options.steps)) {
            share.save(world, options.checkpoint);
        }
    }

    const Measurement last = measure(share, world);
    if (progress) {
        const double seconds = progress->seconds();
        example::StateHash hash;
        world.query().serial().each(
            [&](weft::Entity e, const Position& p, const Velocity& v) { hash.add(e, p, v); });
        std::printf("atoms=%zu steps=%zu initial_pair_energy=%.7f temperature=%.12f "
                    "pair_energy=%.12f total_energy=%.12f seconds=%.3f hash=%s\n",
                    last.atoms, options.steps, world.resource<Start>().pair_energy,
                    last.temperature, last.pair, last.total, seconds, hash.text().c_str());
    }
}

} // namespace melt
