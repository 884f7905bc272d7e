#include "inspection.hpp"
#include "life/rle.hpp"
#include "program.hpp"
#include "progress.hpp"
#include "state_hash.hpp"

#include <cstdio>

int main(int argc, char** argv) {
    std::size_t generations = 1103;
    std::string pattern;
    std::string csv;
    example::Program program("weft-life", "Conway's Life on an unbounded plane.");
    program.number("--generations", generations, "How many to play");
    program.file("--pattern", pattern, "The start, in RLE; by default the R-pentomino");
    program.file("--csv", csv, "Write each generation's population");
    example::Inspection::Options inspect;
    inspect.offer_to(program);

    return program.run(argc, argv, [&] {
        weft::World world = life::build_world(life::read_start(pattern));
        weft::Schedule generation(world);
        life::add_rules(generation);
        const example::Inspection inspection(inspect, generation);

        example::Progress progress(csv, {"generation", "population"}, generations);
        for (std::size_t step = 0; step <= generations; ++step) {
            if (step > 0) {
                generation.run(1);
            }
            progress.add(step, {static_cast<double>(world.size())});
        }

        example::StateHash hash;
        world.query().serial().each([&](weft::Entity e, const life::Cell& c) { hash.add(e, c); });
        std::printf("generations=%zu population=%zu hash=%s\n", generations, world.size(),
                    hash.text().c_str());
    });
}
