include(CMakeFindDependencyMacro)
find_dependency(TBB 2021.5)
find_dependency(Threads)

include(${CMAKE_CURRENT_LIST_DIR}/weft-targets.cmake)

# weft::io is there if it was built, and cereal is found. Ask for the component "io" to insist.
if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/weft-io-targets.cmake)
    find_package(cereal QUIET)
    if(cereal_FOUND)
        if(NOT TARGET cereal::cereal) # In cereal 1.3.0, the target has no namespace.
            add_library(cereal::cereal INTERFACE IMPORTED)
            target_link_libraries(cereal::cereal INTERFACE cereal)
        endif()
        include(${CMAKE_CURRENT_LIST_DIR}/weft-io-targets.cmake)
    endif()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/weft-json-targets.cmake OPTIONAL)

if(TARGET weft::io AND TARGET weft::json)
    include(${CMAKE_CURRENT_LIST_DIR}/weft-inspector-targets.cmake OPTIONAL)
endif()

# The search for MPI is slow, and leaves much in the cache. So it is made only for the component
# "mpi", or for a project that names neither a version nor a component.
set(weft_wants_mpi FALSE)
if("mpi" IN_LIST weft_FIND_COMPONENTS OR (NOT weft_FIND_COMPONENTS AND NOT weft_FIND_VERSION))
    set(weft_wants_mpi TRUE)
endif()
if(weft_wants_mpi AND TARGET weft::io AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/weft-mpi-targets.cmake)
    find_package(MPI 3 QUIET COMPONENTS CXX)
    if(MPI_FOUND)
        include(${CMAKE_CURRENT_LIST_DIR}/weft-mpi-targets.cmake)
    endif()
endif()

foreach(weft_component io json inspector mpi ${weft_FIND_COMPONENTS})
    if(TARGET weft::${weft_component})
        set(weft_${weft_component}_FOUND TRUE)
    else()
        set(weft_${weft_component}_FOUND FALSE)
        if(weft_FIND_REQUIRED_${weft_component})
            set(weft_FOUND FALSE)
            set(weft_NOT_FOUND_MESSAGE "weft::${weft_component} was not built, or lacks a dependency")
        endif()
    endif()
endforeach()
