# A user's project that takes the modules from an installed Weft.
cmake_minimum_required(VERSION 3.21)
project(modules CXX)

find_package(weft 0.1 REQUIRED COMPONENTS io mpi)
add_executable(modules modules.cpp)
target_link_libraries(modules PRIVATE weft::mpi)
