find_package(nlohmann_json REQUIRED)
find_package(EnTT CONFIG QUIET)
find_package(flecs CONFIG QUIET)

weft_program(weft-bench
    cases.cpp
    chart.cpp
    contenders.cpp
    harness.cpp
    json.cpp
    links.cpp
    main.cpp
    many_cores.cpp
    member_costs.cpp
    modelling.cpp
    plain_trials.cpp
    self_checks.cpp
    sharing.cpp
    table.cpp
    toggling_costs.cpp
    weft_everyday.cpp
    weft_propagation.cpp
    weft_toggling.cpp
    weft_trials.cpp
    weighing.cpp)
target_link_libraries(weft-bench PRIVATE example_common nlohmann_json::nlohmann_json)
target_include_directories(weft-bench PRIVATE ${PROJECT_SOURCE_DIR}/lib) # For the checks that look inside.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set(build "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_CXX_FLAGS}")
if(WEFT_BENCH_SMOKE)
    string(APPEND build " NOT OPTIMISED: to time it, use scripts/bench")
else()
    string(APPEND build " ${CMAKE_CXX_FLAGS_${build_type}}")
endif()
target_compile_definitions(weft-bench PRIVATE
    "WEFT_BENCH_COMPILER=\"${CMAKE_CXX_COMPILER}\""
    "WEFT_BENCH_BUILD=\"${build}\"")

# Enters a library in the `compile` case, as the arguments that compile its program.
function(enter_library name target)
    string(TOUPPER ${name} macro)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/compile/${name}.cpp)
    set(folders $<TARGET_PROPERTY:${target},INTERFACE_INCLUDE_DIRECTORIES>)
    target_compile_definitions(weft-bench PRIVATE
        "WEFT_BENCH_${macro}=\"${source}\",\"-I$<JOIN:${folders},\"$<COMMA>\"-I>\"")
    target_link_libraries(weft-bench PRIVATE ${target})
    add_library(compile_${name} OBJECT EXCLUDE_FROM_ALL ${source}) # For clang-tidy's sake.
    target_link_libraries(compile_${name} PRIVATE ${target})
    target_compile_features(compile_${name} PRIVATE cxx_std_20)
endfunction()

enter_library(weft weft::weft)
if(EnTT_FOUND)
    enter_library(entt EnTT::EnTT)
    target_sources(weft-bench PRIVATE entt_everyday.cpp entt_propagation.cpp entt_toggling.cpp entt_trials.cpp)
endif()
if(flecs_FOUND)
    if(TARGET flecs::flecs_static)
        set(flecs_target flecs::flecs_static)
    else()
        set(flecs_target flecs::flecs)
    endif()
    enter_library(flecs ${flecs_target})
    target_sources(weft-bench PRIVATE flecs_everyday.cpp flecs_propagation.cpp flecs_toggling.cpp flecs_trials.cpp)
endif()

find_path(NANOFLANN_INCLUDE_DIR nanoflann.hpp)
if(NANOFLANN_INCLUDE_DIR)
    target_include_directories(weft-bench SYSTEM PRIVATE ${NANOFLANN_INCLUDE_DIR})
    target_compile_definitions(weft-bench PRIVATE WEFT_BENCH_NANOFLANN)
endif()

weft_program(weft-bench-io io.cpp)
target_link_libraries(weft-bench-io PRIVATE example_common weft::io)

weft_program(weft-bench-content content.cpp)
target_link_libraries(weft-bench-content PRIVATE example_common weft::json nlohmann_json::nlohmann_json)
if(flecs_FOUND)
    target_link_libraries(weft-bench-content PRIVATE ${flecs_target})
    target_compile_definitions(weft-bench-content PRIVATE WEFT_BENCH_FLECS)
endif()

weft_program(weft-bench-timers timers.cpp)
target_link_libraries(weft-bench-timers PRIVATE example_common)

if(WEFT_BUILD_INSPECTOR)
    weft_program(weft-bench-inspector inspector.cpp)
    target_link_libraries(weft-bench-inspector PRIVATE inspector_client)
endif()

if(WEFT_BUILD_MPI)
    weft_program(weft-bench-mpi mpi.cpp)
    target_link_libraries(weft-bench-mpi PRIVATE example_common weft::mpi)
endif()

if(WEFT_BENCH_SMOKE)
    get_directory_property(programs BUILDSYSTEM_TARGETS)
    list(FILTER programs INCLUDE REGEX ^weft-bench)
    weft_build_with(for_smoke_tests ${programs})
endif()

if(WEFT_BUILD_TESTS)
    # Not timed tests: they fail if the contenders end in different states, or a report is unsound.
    add_test(NAME bench.contenders_agree COMMAND weft-bench --shrink 100 --rounds 1)
    add_test(NAME bench.reports
        COMMAND ${PROJECT_SOURCE_DIR}/tests/bench/reports.py $<TARGET_FILE:weft-bench>)
    add_test(NAME bench.content_agrees COMMAND weft-bench-content --entities 10000 --rounds 1)
    add_test(NAME bench.io_comes_back COMMAND weft-bench-io --entities 10000 --rounds 1)
endif()
