add_library(weft_mpi
    checkpoint.cpp
    collective_lock.cpp
    communicator.cpp
    decomposition.cpp
    ensemble.cpp
    ghost_values.cpp
    ghosts.cpp
    global_id.cpp
    migrate.cpp
    redistribution.cpp
    transport.cpp
)
add_library(weft::mpi ALIAS weft_mpi)
weft_module(weft_mpi)
set_target_properties(weft_mpi PROPERTIES EXPORT_NAME mpi)
target_include_directories(weft_mpi PRIVATE ..)
target_link_libraries(weft_mpi PUBLIC weft::io MPI::MPI_CXX)
