#pragma once

#include "mpi/support.hpp"

#include <unistd.h>

namespace test {

/// A directory that all ranks share, and the first few of them.
struct SharedFolder {
    SharedFolder() { std::filesystem::create_directories(directory); }
    SharedFolder(const SharedFolder&) = delete;
    SharedFolder& operator=(const SharedFolder&) = delete;
    ~SharedFolder() {
        MPI_Barrier(MPI_COMM_WORLD);
        if (all.rank() == 0) {
            std::filesystem::remove_all(directory);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }

    void on_ranks(int count, const std::function<void(Ranks&)>& body) const {
        MPI_Comm some = MPI_COMM_NULL;
        MPI_Comm_split(MPI_COMM_WORLD, all.rank() < count ? 0 : MPI_UNDEFINED, 0, &some);
        if (some != MPI_COMM_NULL) {
            Ranks ranks(some);
            MPI_Comm_free(&some);
            body(ranks);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }

    Ranks all{MPI_COMM_WORLD};
    std::filesystem::path directory = std::filesystem::temp_directory_path() /
                                      ("weft-restart-" + std::to_string(all.gather(getpid())[0]));
};

} // namespace test
