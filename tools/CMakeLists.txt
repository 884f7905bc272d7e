weft_program(weft-inspect inspect/differences.cpp inspect/main.cpp)
target_include_directories(weft-inspect PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(weft-inspect PRIVATE weft::inspector CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(weft-inspect PROPERTIES UNITY_BUILD OFF)
# It is nearly all CLI11, which reads one command line.
set_source_files_properties(inspect/main.cpp PROPERTIES COMPILE_OPTIONS ${weft_quick_build_flag})
