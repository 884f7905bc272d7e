#include "inspection.hpp"
#include "program.hpp"
#include "progress.hpp"
#include "state_hash.hpp"
#include "wolves/model.hpp"

#include <cinttypes>
#include <cstdio>
#include <stdexcept>

int main(int argc, char** argv) {
    std::size_t steps = 500;
    std::size_t side = 200;
    std::uint64_t seed = 1;
    std::string csv;
    example::Program program("weft-wolves", "Wolves, sheep and grass. Fails unless energy and head "
                                            "counts balance at each step.");
    program.number("--steps", steps, "How many to take");
    program.number("--size", side, "Cells along each side", 1, 20'000);
    program.number("--seed", seed, "Seed for all that is random");
    program.file("--csv", csv, "Write each step's totals");
    example::Inspection::Options inspect;
    inspect.offer_to(program);

    return program.run(argc, argv, [&] {
        weft::World world = wolves::build_world({static_cast<std::uint32_t>(side)}, seed);
        weft::Schedule rules(world);
        wolves::add_rules(rules);
        const example::Inspection inspection(inspect, rules);

        wolves::Totals totals = wolves::count(world);
        example::Progress progress(csv, {"step", "sheep", "wolves", "energy"}, steps);
        for (std::size_t step = 0; step <= steps; ++step) {
            if (step > 0) {
                rules.run(1);
                totals = wolves::forecast(totals, world.resource<wolves::News>());
            }
            if (totals != wolves::count(world)) {
                throw std::logic_error("the books do not balance at step " + std::to_string(step));
            }
            progress.add(step,
                         {double(totals.sheep), double(totals.wolves), double(totals.energy)});
        }

        example::StateHash hash;
        world.query().serial().each(
            [&](weft::Entity e, const wolves::Animal& a) { hash.add(e, a); });
        world.query().serial().each([&](const wolves::Grass& grass) { hash.add(grass); });
        std::printf("steps=%zu sheep=%" PRId64 " wolves=%" PRId64 " energy=%" PRId64
                    " balanced=yes hash=%s\n",
                    steps, totals.sheep, totals.wolves, totals.energy, hash.text().c_str());
    });
}
