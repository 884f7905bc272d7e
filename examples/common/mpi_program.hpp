#pragma once

#include "program.hpp"

#include <weft/mpi/ranks.hpp>

namespace example {

/// As `Program::run`, on each rank of `mpirun`. An error on any ends them all, and rank 0 prints
/// it.
inline int run_on_ranks(Program& program, int argc, char** argv,
                        const std::function<void(weft::mpi::Ranks&)>& body) {
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    int status = 0;
    {
        weft::mpi::Ranks ranks(MPI_COMM_WORLD);
        if (ranks.rank() > 0) {
            program.keep_quiet();
        }
        status = program.run(argc, argv, [&] { ranks.together([&] { body(ranks); }); });
    }
    MPI_Finalize();
    return status;
}

} // namespace example
