# A project of its own, to copy. It needs an installed Weft.
cmake_minimum_required(VERSION 3.21)
project(households CXX)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()

find_package(weft 0.3 REQUIRED)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(households NO_EXTRAS households.cpp)
target_link_libraries(households PRIVATE weft::weft)
