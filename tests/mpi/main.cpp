#include "support/fixtures.hpp"

#include <weft/mpi/ranks.hpp>

namespace {

bool refuses_ranks() {
    return test::error_from([] {
               const weft::mpi::Ranks ranks(MPI_COMM_WORLD);
           }).find("MPI_Init") != std::string::npos;
}

} // namespace

int main(int argc, char** argv) {
    const bool refused_before = refuses_ranks();
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    const int status = test::run_cases(argc, argv);

    // Rank 0 finalises while the others make a call.
    weft::mpi::Ranks outlives_mpi(MPI_COMM_WORLD);
    const auto call_fails = [&](const char* reason) {
        return test::error_from([&] { outlives_mpi.together([] {}); }).find(reason) !=
               std::string::npos;
    };
    const bool told = outlives_mpi.rank() == 0 || call_fails("finalised");
    MPI_Finalize();
    return refused_before && told && call_fails("after MPI_Finalize") && refuses_ranks() ? status
                                                                                         : 1;
}
