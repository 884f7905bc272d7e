# A user's project that takes the modules from an installed Weft.
cmake_minimum_required(VERSION 3.21)
project(modules CXX)

find_package(weft 0.3 REQUIRED COMPONENTS io json inspector mpi)
if(NOT weft_io_FOUND OR NOT weft_json_FOUND OR NOT weft_inspector_FOUND OR NOT weft_mpi_FOUND)
    message(FATAL_ERROR "The package does not say that it found its components")
endif()
add_executable(modules modules.cpp)
target_link_libraries(modules PRIVATE weft::inspector weft::json weft::mpi)
