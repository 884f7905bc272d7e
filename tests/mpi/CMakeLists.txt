set(mpirun ${PROJECT_SOURCE_DIR}/scripts/mpirun-here)

# weft_mpi_test(<name> <command>...). Open MPI does not free all that it allocates.
function(weft_mpi_test name)
    weft_test(mpi.${name} ${ARGN})
    set(environment MPIEXEC=${MPIEXEC_EXECUTABLE} WEFT_TEST_THREADS=2 ASAN_OPTIONS=detect_leaks=0
        "TSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/tsan.supp'")
    set_tests_properties(mpi.${name} PROPERTIES RUN_SERIAL ON ENVIRONMENT "${environment}")
endfunction()

weft_program(weft-test-mpi
    checkpoint_test.cpp
    decomposition_test.cpp
    ghosts_test.cpp
    links_model_test.cpp
    links_test.cpp
    main.cpp
    migrate_test.cpp
    ranks_test.cpp)
weft_inject_faults(weft-test-mpi)
target_link_libraries(weft-test-mpi PRIVATE test_support weft::mpi)
set_source_files_properties(checkpoint_test.cpp PROPERTIES
    COMPILE_DEFINITIONS WEFT_TEST_DIR="${PROJECT_SOURCE_DIR}/tests")
weft_build_with(for_suites weft-test-mpi)
foreach(ranks 1 2 3 4)
    weft_mpi_test(ranks_${ranks} ${mpirun} ${ranks} $<TARGET_FILE:weft-test-mpi> --order lex)
endforeach()

weft_program(weft-test-mpi-scenes scenes.cpp)
target_link_libraries(weft-test-mpi-scenes PRIVATE weft::mpi)
weft_build_with(for_smoke_tests weft-test-mpi-scenes)
set(scenes $<TARGET_FILE:weft-test-mpi-scenes>)
foreach(check killed_rank misuse)
    weft_mpi_test(${check} ${CMAKE_CURRENT_SOURCE_DIR}/${check}.sh ${scenes} ${mpirun})
endforeach()
weft_mpi_test(three_hosts ${CMAKE_CURRENT_SOURCE_DIR}/three_hosts.sh $<TARGET_FILE:weft-test-mpi> ${scenes})
set_tests_properties(mpi.three_hosts PROPERTIES SKIP_RETURN_CODE 77)
execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE launcher ERROR_QUIET)
if(launcher MATCHES "Open ?(MPI|RTE)")
    weft_mpi_test(message_counts ${CMAKE_CURRENT_SOURCE_DIR}/message_counts.sh ${scenes} ${mpirun})
endif()
weft_program(weft-test-mpi-polymer polymer.cpp)
target_link_libraries(weft-test-mpi-polymer PRIVATE weft::mpi)
weft_build_with(for_smoke_tests weft-test-mpi-polymer)
weft_mpi_test(polymer ${CMAKE_CURRENT_SOURCE_DIR}/polymer.sh $<TARGET_FILE:weft-test-mpi-polymer> ${mpirun})
add_custom_target(mpi-tests DEPENDS weft-test-mpi weft-test-mpi-polymer weft-test-mpi-scenes)

if(WEFT_BUILD_EXAMPLES)
    foreach(check published_answers programs)
        weft_mpi_test(${check} ${CMAKE_CURRENT_SOURCE_DIR}/${check}.sh
            ${mpirun} $<TARGET_FILE_DIR:weft-melt>)
    endforeach()
endif()
if(WEFT_BUILD_BENCH)
    weft_mpi_test(bench ${mpirun} 2 $<TARGET_FILE:weft-bench-mpi> --entities 1000 --rounds 1)
endif()
