# A user's project: it builds the README's program against an installed Weft.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

find_package(weft REQUIRED)

file(READ ${README} readme)
string(REGEX MATCH "```cpp\n([^`]*)```" block "${readme}")
file(WRITE ${PROJECT_BINARY_DIR}/main.cpp "${CMAKE_MATCH_1}")

add_executable(consumer ${PROJECT_BINARY_DIR}/main.cpp)
target_link_libraries(consumer PRIVATE weft::weft)

find_package(weft REQUIRED COMPONENTS io)
add_executable(io_consumer io_consumer.cpp)
target_link_libraries(io_consumer PRIVATE weft::io)
