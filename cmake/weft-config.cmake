include(CMakeFindDependencyMacro)
find_dependency(TBB 2021.5)
find_dependency(Threads)

include(${CMAKE_CURRENT_LIST_DIR}/weft-targets.cmake)
