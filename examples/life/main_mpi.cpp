#include "life/rle.hpp"
#include "mpi_program.hpp"
#include "progress.hpp"

#include <weft/mpi.hpp>

#include <cstdio>

namespace {

using life::Cell;
using Tiling = weft::mpi::Decomposition<2, double>;

Tiling::Point centre_of(const Cell& cell) {
    return {static_cast<double>(cell.x) + 0.5, static_cast<double>(cell.y) + 0.5};
}

/// New cells go to their owners, and each rank gets ghosts of the cells that its rules can see.
void exchange_cells(weft::mpi::Ranks& ranks, const Tiling& tiling, weft::World& world) {
    weft::mpi::migrate(ranks, world.query(),
                       [&](const Cell& cell) { return tiling.rank_of(centre_of(cell)); });
    weft::mpi::refresh_ghosts<Cell>(ranks, world.query(), [&](const Cell& cell) {
        return tiling.ranks_near(centre_of(cell), life::reach);
    });
}

} // namespace

int main(int argc, char** argv) {
    std::size_t generations = 1103;
    std::string pattern;
    std::string csv;
    example::Program program("weft-life-mpi", "Conway's Life on an unbounded plane, under mpirun.");
    program.number("--generations", generations, "How many to play");
    program.file("--pattern", pattern, "The start, in RLE; by default the R-pentomino");
    program.file("--csv", csv, "Write each generation's population");

    return example::run_on_ranks(program, argc, argv, [&](weft::mpi::Ranks& ranks) {
        const bool leads = ranks.rank() == 0;
        weft::World world = life::build_world(
            leads ? life::read_start(pattern) : std::vector<Cell>{}, weft::mpi::builder());

        // The box is periodic, so its regions repeat over the whole plane.
        const Tiling tiling(weft::Box<2, double>::periodic({0, 0}, {128, 128}), ranks.size());
        weft::Schedule generation(world);
        generation.job("exchange", [&](weft::World& own) { exchange_cells(ranks, tiling, own); });
        life::add_rules(generation);

        std::optional<example::Progress> progress;
        if (leads) {
            progress.emplace(csv, std::vector<std::string>{"generation", "population"},
                             generations);
        }
        std::size_t population = 0;
        for (std::size_t step = 0; step <= generations; ++step) {
            if (step > 0) {
                generation.run(1);
            }
            population = ranks.count(world.query());
            if (leads) {
                progress->add(step, {static_cast<double>(population)});
            }
        }
        if (leads) {
            std::printf("ranks=%d generations=%zu population=%zu\n", ranks.size(), generations,
                        population);
        }
    });
}
