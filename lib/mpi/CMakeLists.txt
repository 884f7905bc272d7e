add_library(weft_mpi
    balance.cpp
    checkpoint.cpp
    collective_lock.cpp
    communicator.cpp
    crossings.cpp
    decomposition.cpp
    departure.cpp
    ensemble.cpp
    ghost_values.cpp
    ghosts.cpp
    global_id.cpp
    link.cpp
    link_delivery.cpp
    link_mail.cpp
    link_settling.cpp
    mail.cpp
    migrate.cpp
    redistribution.cpp
    transport.cpp
)
# It instantiates one member of a template whose others decomposition.cpp does.
set_source_files_properties(balance.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_library(weft::mpi ALIAS weft_mpi)
weft_module(weft_mpi)
set_target_properties(weft_mpi PROPERTIES EXPORT_NAME mpi)
target_include_directories(weft_mpi PRIVATE ..)
target_link_libraries(weft_mpi PUBLIC weft::io MPI::MPI_CXX)
