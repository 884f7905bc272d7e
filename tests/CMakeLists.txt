find_package(Catch2 REQUIRED)
include(CheckCXXCompilerFlag)

add_library(test_support STATIC support/fixtures.cpp support/main.cpp support/threads.cpp)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(test_support PUBLIC weft::weft Catch2::Catch2)
weft_warnings(test_support)
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0) # It is all Catch2.

# weft_test(<name> <command>...). A hang is a failure like any other.
function(weft_test name)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

# weft_suite(<name> <source>...): a Catch2 program, run on 1, 2 and 8 threads.
function(weft_suite name)
    weft_program(weft-test-${name} ${ARGN})
    target_link_libraries(weft-test-${name} PRIVATE test_support)
    foreach(threads 1 2 8)
        weft_test(${name}.threads_${threads} weft-test-${name})
        set_tests_properties(${name}.threads_${threads} PROPERTIES
            ENVIRONMENT WEFT_TEST_THREADS=${threads})
    endforeach()
endfunction()

weft_suite(storage
    storage/components_test.cpp
    storage/private_type.cpp
    storage/registry_test.cpp
    storage/row_set_test.cpp)

weft_suite(exec
    exec/claims_test.cpp
    exec/workers_test.cpp)

weft_suite(world
    world/determinism_test.cpp
    world/id_set_test.cpp
    world/pass_test.cpp
    world/staging_test.cpp
    world/world_test.cpp)
check_cxx_compiler_flag(-march=native has_march_native)
if(has_march_native)
    set_source_files_properties(world/determinism_test.cpp PROPERTIES
        COMPILE_OPTIONS "-O3;-march=native")
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    weft_test(exec.vectorises ${CMAKE_CURRENT_SOURCE_DIR}/exec/vectorises.sh
        ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR}/include)
endif()

weft_test(package.install ${CMAKE_CURRENT_SOURCE_DIR}/package/install.sh ${PROJECT_BINARY_DIR}
    -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
    "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}" -DTBB_DIR=${TBB_DIR})

if(WEFT_BUILD_EXAMPLES)
    weft_suite(balls examples/balls_test.cpp)
    target_link_libraries(weft-test-balls PRIVATE balls_model)
    weft_test(examples.balls_cli ${CMAKE_CURRENT_SOURCE_DIR}/examples/balls_cli.sh
        $<TARGET_FILE:weft-balls>)
    weft_test(examples.embedding weft-embedding)
    set_tests_properties(examples.embedding PROPERTIES
        PASS_REGULAR_EXPRESSION "healed=45000 died=15000 open_channels=0")
endif()
