find_package(CLI11 REQUIRED)

# What this project's programs share, and the way to the examples' own headers.
add_library(example_common INTERFACE)
target_include_directories(example_common INTERFACE . ..)
target_link_libraries(example_common INTERFACE CLI11::CLI11)
