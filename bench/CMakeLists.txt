find_package(EnTT CONFIG QUIET)
find_package(flecs CONFIG QUIET)

weft_program(weft-bench main.cpp cases.cpp harness.cpp report.cpp plain_trials.cpp weft_trials.cpp)
target_link_libraries(weft-bench PRIVATE example_common)

weft_program(weft-bench-io io.cpp)
target_link_libraries(weft-bench-io PRIVATE example_common weft::io)

if(WEFT_BUILD_MPI)
    weft_program(weft-bench-mpi mpi.cpp)
    target_link_libraries(weft-bench-mpi PRIVATE example_common weft::mpi)
endif()

if(EnTT_FOUND)
    target_sources(weft-bench PRIVATE entt_trials.cpp)
    target_link_libraries(weft-bench PRIVATE EnTT::EnTT)
    target_compile_definitions(weft-bench PRIVATE WEFT_BENCH_ENTT="${EnTT_VERSION}")
endif()
if(flecs_FOUND)
    target_sources(weft-bench PRIVATE flecs_trials.cpp)
    target_link_libraries(weft-bench PRIVATE
        $<IF:$<TARGET_EXISTS:flecs::flecs_static>,flecs::flecs_static,flecs::flecs>)
    target_compile_definitions(weft-bench PRIVATE WEFT_BENCH_FLECS)
endif()

if(WEFT_BUILD_TESTS)
    # Not a timed test: it fails only if the contenders end in different states.
    add_test(NAME bench.contenders_agree COMMAND weft-bench --shrink 100 --rounds 2)
    add_test(NAME bench.io_comes_back COMMAND weft-bench-io --entities 10000 --rounds 1)
endif()
