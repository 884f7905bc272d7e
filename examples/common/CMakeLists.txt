find_package(CLI11 REQUIRED)

add_library(cli_checks INTERFACE)
target_include_directories(cli_checks INTERFACE .)
target_link_libraries(cli_checks INTERFACE CLI11::CLI11)
