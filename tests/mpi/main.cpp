#include "support/catch.hpp"

#include <weft/mpi/ranks.hpp>

namespace {

bool refuses_ranks() {
    try {
        const weft::mpi::Ranks ranks(MPI_COMM_WORLD);
        return false;
    } catch (const weft::Error& error) {
        return std::string(error.what()).find("MPI_Init") != std::string::npos;
    }
}

} // namespace

int main(int argc, char** argv) {
    const bool refused_before = refuses_ranks();
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    const int status = test::run_cases(argc, argv);
    const weft::mpi::Ranks outlives_mpi(MPI_COMM_WORLD);
    MPI_Finalize();
    return refused_before && refuses_ranks() ? status : 1;
}
