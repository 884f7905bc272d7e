find_package(Catch2 REQUIRED)
include(CheckCXXCompilerFlag)

add_library(test_support STATIC support/catch.cpp support/fixtures.cpp support/main.cpp support/threads.cpp)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(test_support PUBLIC weft::weft Catch2::Catch2)
target_compile_definitions(test_support PUBLIC CATCH_CONFIG_FAST_COMPILE)
weft_warnings(test_support)
target_compile_options(test_support PRIVATE ${weft_quick_build_flag}) # It is nearly all Catch2.
set_target_properties(test_support PROPERTIES UNITY_BUILD OFF) # A suite may bring its own main.

set(suite_flags ${weft_test_flag})
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
    # At -O1 it sees overruns in std::string where there are none.
    list(APPEND suite_flags -Wno-array-bounds -Wno-stringop-overflow -Wno-stringop-overread)
endif()
weft_precompile(for_suites "${suite_flags}" ${weft_umbrellas} [["support/catch.hpp"]])
target_link_libraries(for_suites PRIVATE test_support)

set(test_seconds 600)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    set(test_seconds 1800) # The model test runs fifteen times as long under ThreadSanitizer.
endif()

# weft_test(<name> <command>...). A hang is a failure like any other.
function(weft_test name)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES TIMEOUT ${test_seconds})
endfunction()

# weft_output_test(<name> <regular expression> <command>...). The command must succeed, and print a
# match. CTest's PASS_REGULAR_EXPRESSION would ignore its exit status.
function(weft_output_test name expected)
    weft_test(${name} ${CMAKE_COMMAND} "-DEXPECTED=${expected}"
        -P ${PROJECT_SOURCE_DIR}/tests/support/expect_output.cmake -- ${ARGN})
endfunction()

add_custom_target(suites)

# weft_inject_faults(<target>): gives it the operator new that counts, and fails on request.
function(weft_inject_faults target)
    set(source ${PROJECT_SOURCE_DIR}/tests/faults/injection.cpp)
    target_sources(${target} PRIVATE ${source})
    set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread" AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
        # The operator new in clang's static runtime would clash with ours.
        execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-runtime-dir
            OUTPUT_VARIABLE runtime_dir OUTPUT_STRIP_TRAILING_WHITESPACE)
        target_link_options(${target} PRIVATE -shared-libsan LINKER:-rpath,${runtime_dir})
    endif()
endfunction()

# weft_suite(<name> <source>...): a Catch2 program, run on 1, 2 and 8 threads.
function(weft_suite name)
    weft_program(weft-test-${name} ${ARGN})
    target_link_libraries(weft-test-${name} PRIVATE test_support)
    weft_build_with(for_suites weft-test-${name})
    add_dependencies(suites weft-test-${name})
    foreach(threads 1 2 8)
        weft_test(${name}.threads_${threads} weft-test-${name})
        set_tests_properties(${name}.threads_${threads} PROPERTIES
            ENVIRONMENT WEFT_TEST_THREADS=${threads})
    endforeach()
endfunction()

weft_suite(storage
    storage/components_test.cpp
    storage/memory_pool_test.cpp
    storage/platform_test.cpp
    storage/private_type.cpp
    storage/registry_test.cpp
    storage/row_set_test.cpp)

set_source_files_properties(storage/private_type.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON)

weft_suite(exec
    exec/bias_test.cpp
    exec/claims_test.cpp
    exec/job_shares_test.cpp
    exec/partitioner_test.cpp
    exec/workers_test.cpp
    exec/world_lock_test.cpp)

weft_suite(world
    world/commands_test.cpp
    world/determinism_test.cpp
    world/edit_test.cpp
    world/handles_test.cpp
    world/id_set_test.cpp
    world/limits_test.cpp
    world/pass_test.cpp
    world/printing_test.cpp
    world/query_test.cpp
    world/reshaping_test.cpp
    world/single_entity_test.cpp
    world/staging_test.cpp
    world/view_test.cpp
    world/world_test.cpp)
check_cxx_compiler_flag(-march=native has_march_native)
if(has_march_native AND NOT CMAKE_CROSSCOMPILING)
    set_source_files_properties(world/determinism_test.cpp PROPERTIES
        COMPILE_OPTIONS "-O3;-march=native" SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
endif()
weft_test(world.long weft-test-world [long])

weft_suite(extras
    world/extras/bulk_test.cpp
    world/extras/changes_test.cpp
    world/extras/ghost_test.cpp
    world/extras/hierarchy_test.cpp
    world/extras/hooks_test.cpp
    world/extras/link_changes_test.cpp
    world/extras/prefab_test.cpp
    world/extras/references_test.cpp
    world/extras/relation_test.cpp
    world/extras/replace_test.cpp
    world/extras/toggled_test.cpp)

weft_suite(schedule
    schedule/channel_test.cpp
    schedule/clock_test.cpp
    schedule/defaults_test.cpp
    schedule/draws_test.cpp
    schedule/frame_test.cpp
    schedule/group_test.cpp
    schedule/object_test.cpp
    schedule/overlap_test.cpp
    schedule/publish_test.cpp
    schedule/report_test.cpp
    schedule/state_stack_test.cpp
    schedule/streaming_test.cpp)
target_link_libraries(weft-test-schedule PRIVATE random_schedule)

find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
weft_suite(sim
    sim/channels_test.cpp
    sim/distributions_test.cpp
    sim/field_test.cpp
    sim/grid_test.cpp
    sim/group_by_test.cpp
    sim/measuring_test.cpp
    sim/nearest_test.cpp
    sim/reorder_test.cpp
    sim/rng_test.cpp
    sim/series_test.cpp
    sim/spaces_test.cpp
    sim/timers_test.cpp
    sim/trajectory_test.cpp)
target_include_directories(weft-test-sim SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})

weft_library(io_sample io/sample.cpp)
target_include_directories(io_sample PUBLIC . ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(io_sample PUBLIC weft::io)
weft_suite(io
    io/damage.cpp
    io/conversions_test.cpp
    io/evolution_test.cpp
    io/file_test.cpp
    io/layout_test.cpp
    io/local_test.cpp
    io/members_test.cpp
    io/memories_test.cpp
    io/mid_frame_test.cpp
    io/named_clock_test.cpp
    io/overlap_test.cpp
    io/pack_test.cpp
    io/recorded_states_test.cpp
    io/relations_test.cpp
    io/released/released_test.cpp
    io/resume_test.cpp
    io/rewinding_test.cpp
    io/snapshot_test.cpp
    io/toggled_test.cpp
    io/values_test.cpp)
# It starts first, or under a sanitizer it would end long after the rest.
set_tests_properties(io.threads_8 PROPERTIES COST 1)
if(UNIX)
    target_sources(weft-test-io PRIVATE io/replacing_test.cpp)
endif()
target_link_libraries(weft-test-io PRIVATE io_sample operations random_program)
target_compile_definitions(weft-test-io PRIVATE WEFT_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

find_path(GLM_INCLUDE_DIR glm/glm.hpp REQUIRED)
find_path(EIGEN_INCLUDE_DIR Eigen/Core PATH_SUFFIXES eigen3 REQUIRED)
weft_suite(types types/handles_test.cpp types/odd_types_test.cpp)
target_include_directories(weft-test-types SYSTEM PRIVATE ${GLM_INCLUDE_DIR} ${EIGEN_INCLUDE_DIR})
target_link_libraries(weft-test-types PRIVATE weft::io)

weft_library(content_sample content/sample_world.cpp)
target_include_directories(content_sample PUBLIC . ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(content_sample PUBLIC weft::json)
weft_suite(content
    content/dynamic_test.cpp
    content/json_test.cpp
    content/link_readers_test.cpp
    content/scene_test.cpp)
target_link_libraries(weft-test-content PRIVATE content_sample)
target_compile_definitions(weft-test-content PRIVATE WEFT_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

if(WEFT_BUILD_INSPECTOR)
    weft_library(inspected_game inspector/game.cpp)
    target_include_directories(inspected_game PUBLIC .)
    target_link_libraries(inspected_game PUBLIC weft::inspector)
    weft_build_with(for_checks inspected_game)
    weft_suite(inspector
        inspector/frames_test.cpp
        inspector/looking_test.cpp
        inspector/saved_world_test.cpp
        inspector/server_test.cpp)
    target_link_libraries(weft-test-inspector PRIVATE content_sample inspected_game inspecting inspector_client)
    target_compile_definitions(weft-test-inspector PRIVATE WEFT_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
endif()

weft_suite(model
    model/model.cpp
    model/model_copies.cpp
    model/model_edits.cpp
    model/model_links.cpp
    model/model_local.cpp
    model/model_passes.cpp
    model/model_test.cpp
    model/operations_test.cpp
    model/short_paths_test.cpp)
target_link_libraries(weft-test-model PRIVATE operations)

foreach(threads 1 2 8)
    weft_test(stress.threads_${threads} weft-stress --seconds 4 --threads ${threads} --seed 1)
endforeach()

# Includes every public header of the modules that are built.
file(GLOB_RECURSE headers RELATIVE ${PROJECT_SOURCE_DIR}/include CONFIGURE_DEPENDS
    ${PROJECT_SOURCE_DIR}/include/*.hpp)
list(REMOVE_ITEM headers weft/python.hpp) # It needs pybind11.
if(NOT WEFT_BUILD_MPI)
    list(FILTER headers EXCLUDE REGEX mpi)
endif()
list(TRANSFORM headers REPLACE ".+" "#include <\\0>\n")
list(JOIN headers "" includes)
file(CONFIGURE OUTPUT all_headers.hpp CONTENT "${includes}")
weft_program(weft-test-headers platforms/headers.cpp)
target_include_directories(weft-test-headers PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(weft-test-headers PRIVATE weft::io $<TARGET_NAME_IF_EXISTS:weft::mpi>)
target_compile_options(weft-test-headers PRIVATE ${weft_quick_build_flag} $<IF:$<BOOL:${MSVC}>,/WX,-Werror>)
weft_test(platforms.headers weft-test-headers)

weft_program(weft-test-one-hash platforms/one_hash.cpp)
target_link_libraries(weft-test-one-hash PRIVATE io_sample random_program)
weft_test(platforms.one_hash weft-test-one-hash)

weft_build_with(for_checks content_sample io_sample weft-test-one-hash)

if(NOT WEFT_PORTABLE_TESTS_ONLY)
    include(linux.cmake)
endif()
