include(CMakeFindDependencyMacro)
find_dependency(TBB 2021.5)
find_dependency(Threads)

include(${CMAKE_CURRENT_LIST_DIR}/weft-targets.cmake)

# weft::io is there if it was built, and cereal is found. Ask for the component "io" to insist.
if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/weft-io-targets.cmake)
    find_package(cereal QUIET)
    if(cereal_FOUND)
        include(${CMAKE_CURRENT_LIST_DIR}/weft-io-targets.cmake)
    endif()
endif()

# The same for weft::mpi and MPI.
if(TARGET weft::io AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/weft-mpi-targets.cmake)
    find_package(MPI 3 QUIET COMPONENTS CXX)
    if(MPI_FOUND)
        include(${CMAKE_CURRENT_LIST_DIR}/weft-mpi-targets.cmake)
    endif()
endif()

foreach(component IN LISTS weft_FIND_COMPONENTS)
    if(weft_FIND_REQUIRED_${component} AND NOT TARGET weft::${component})
        set(weft_FOUND FALSE)
        set(weft_NOT_FOUND_MESSAGE "weft::${component} was not built, or lacks a dependency")
    endif()
endforeach()
