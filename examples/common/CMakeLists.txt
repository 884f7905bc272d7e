find_package(CLI11 REQUIRED)

# What this project's programs share, and the way to the examples' own headers.
weft_library(example_common program.cpp progress.cpp)
target_include_directories(example_common PUBLIC . ..)
target_link_libraries(example_common PUBLIC weft::weft PRIVATE CLI11::CLI11)
if(WEFT_BUILD_INSPECTOR)
    add_library(inspector_client INTERFACE)
    target_link_libraries(inspector_client INTERFACE
        example_common weft::inspector PkgConfig::HTTPLIB nlohmann_json::nlohmann_json)
endif()
# It is nearly all CLI11, which reads one command line.
set_source_files_properties(program.cpp PROPERTIES COMPILE_OPTIONS ${weft_quick_build_flag})
