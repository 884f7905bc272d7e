# The programs in 0.1.0/ were written against that release, and are never edited: if one stops
# compiling or passing, so would a user's.

foreach(name core schedule sim io histories)
    weft_program(weft-test-release-${name} 0.1.0/${name}.cpp)
    weft_test(release.${name} weft-test-release-${name})
endforeach()
foreach(name io histories)
    target_link_libraries(weft-test-release-${name} PRIVATE weft::io)
endforeach()

# These take far longer to optimise than to run.
set_source_files_properties(
    0.1.0/core.cpp 0.1.0/io.cpp 0.1.0/mpi.cpp 0.1.0/schedule.cpp 0.1.0/sim.cpp
    PROPERTIES COMPILE_OPTIONS ${weft_quick_build_flag})

if(WEFT_PORTABLE_TESTS_ONLY)
    return()
endif()

if(WEFT_BUILD_MPI)
    weft_program(weft-test-release-mpi 0.1.0/mpi.cpp)
    target_link_libraries(weft-test-release-mpi PRIVATE weft::mpi)
    weft_test(release.mpi
        ${PROJECT_SOURCE_DIR}/scripts/mpirun-here 2 $<TARGET_FILE:weft-test-release-mpi>)
    # Open MPI does not free all that it allocates.
    set(environment MPIEXEC=${MPIEXEC_EXECUTABLE} ASAN_OPTIONS=detect_leaks=0
        "TSAN_OPTIONS=suppressions='${PROJECT_SOURCE_DIR}/tests/mpi/tsan.supp'")
    set_tests_properties(release.mpi PROPERTIES RUN_SERIAL ON ENVIRONMENT "${environment}")
endif()

if(WEFT_BUILD_EXAMPLES)
    weft_test(release.example_hashes ${CMAKE_CURRENT_SOURCE_DIR}/example_hashes.sh
        $<TARGET_FILE_DIR:weft-life>)
endif()

weft_test(release.unedited sha256sum --check --strict SHA256SUMS)
set_tests_properties(release.unedited PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
