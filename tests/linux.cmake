# The tests that need Linux, its tools, or the compiler at hand.

weft_program(weft-test-odd-names schedule/odd_names.cpp)
weft_test(schedule.odd_names ${CMAKE_CURRENT_SOURCE_DIR}/schedule/odd_names.py
    $<TARGET_FILE:weft-test-odd-names>)

# The system's first: that is the one that its package manager gave NumPy.
find_program(PYTHON_WITH_NUMPY python3 HINTS /usr/bin REQUIRED)
weft_program(weft-test-exporter io/exporter.cpp)
target_link_libraries(weft-test-exporter PRIVATE io_sample)
weft_test(io.export ${PYTHON_WITH_NUMPY} ${CMAKE_CURRENT_SOURCE_DIR}/io/exporter.py
    $<TARGET_FILE:weft-test-exporter>)
weft_test(io.numpy_reader ${PYTHON_WITH_NUMPY} ${CMAKE_CURRENT_SOURCE_DIR}/io/numpy_reader.py
    $<TARGET_FILE:weft-test-exporter>)

weft_program(weft-test-scene-tool content/scene_tool.cpp)
target_link_libraries(weft-test-scene-tool PRIVATE content_sample)
weft_test(content.schema ${PYTHON_WITH_NUMPY} ${CMAKE_CURRENT_SOURCE_DIR}/content/schema.py
    $<TARGET_FILE:weft-test-scene-tool>)

add_library(scene_fuzzing OBJECT EXCLUDE_FROM_ALL content/scene_fuzzing.cpp)
target_link_libraries(scene_fuzzing PUBLIC content_sample)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
    weft_program(weft-fuzz-scenes)
    target_link_libraries(weft-fuzz-scenes PRIVATE scene_fuzzing -fsanitize=fuzzer)
    weft_program(weft-fuzz io/damage.cpp)
    target_link_libraries(weft-fuzz PRIVATE io_sample -fsanitize=fuzzer)
endif()

weft_suite(faults
    faults/failure_test.cpp
    faults/frame_test.cpp
    faults/io_test.cpp
    faults/lock_freedom_test.cpp
    faults/memory_test.cpp
    faults/operations_test.cpp)
target_link_libraries(weft-test-faults PRIVATE io_sample operations)
weft_inject_faults(weft-test-faults)
weft_test(faults.long weft-test-faults [long])

weft_program(weft-test-throwing-move faults/throwing_move.cpp)
weft_test(faults.throwing_move weft-test-throwing-move)
weft_test(faults.throwing_destructor weft-test-throwing-move destructor)

weft_program(weft-test-address-space-cap faults/address_space_cap.cpp)
target_include_directories(weft-test-address-space-cap PRIVATE ${PROJECT_SOURCE_DIR}/lib)
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize") # Sanitizers end the program when memory runs out.
    weft_test(faults.address_space_cap weft-test-address-space-cap)
endif()

if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize|-march") # Valgrind runs neither.
    weft_program(weft-test-growth growth/growth.cpp growth/scene.cpp growth/workloads.cpp)
    weft_inject_faults(weft-test-growth)
    target_link_libraries(weft-test-growth PRIVATE operations)
    weft_build_with(for_checks weft-test-growth)
    weft_test(growth ${CMAKE_CURRENT_SOURCE_DIR}/growth/check.py $<TARGET_FILE:weft-test-growth>)
endif()

if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize") # Relacy switches stacks, and replaces operator new.
    find_path(RELACY_INCLUDE_DIR relacy/relacy.hpp REQUIRED)
    add_executable(weft-test-lock-model lock_model/lock_model.cpp)
    target_include_directories(weft-test-lock-model PRIVATE
        lock_model ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/include)
    target_include_directories(weft-test-lock-model SYSTEM PRIVATE ${RELACY_INCLUDE_DIR})
    target_compile_features(weft-test-lock-model PRIVATE cxx_std_20)
    target_compile_options(weft-test-lock-model PRIVATE -O1 -U_FORTIFY_SOURCE)
    weft_warnings(weft-test-lock-model)
    weft_test(lock_model weft-test-lock-model)
endif()

weft_program(weft-test-planted-race faults/planted_race.cpp)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
    weft_test(faults.planted_race weft-test-planted-race)
    # The report is what counts: the sanitizer makes the status non-zero.
    set_tests_properties(faults.planted_race PROPERTIES
        PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race [^\n]*planted_race")
endif()

add_library(test_plugin MODULE plugin/plugin.cpp)
set_target_properties(test_plugin PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(test_plugin PRIVATE .)
target_link_libraries(test_plugin PRIVATE weft::weft)
target_link_options(test_plugin PRIVATE LINKER:--exclude-libs,ALL)
weft_warnings(test_plugin)
weft_suite(plugin plugin/plugin_test.cpp)
add_dependencies(weft-test-plugin test_plugin)
target_link_libraries(weft-test-plugin PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(weft-test-plugin PRIVATE WEFT_TEST_PLUGIN="$<TARGET_FILE:test_plugin>")

foreach(type Armour Poison)
    string(TOUPPER ${type} macro)
    add_library(plugin_${type} MODULE plugin/replaceable.cpp)
    set_target_properties(plugin_${type} PROPERTIES
        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    target_include_directories(plugin_${type} PRIVATE .)
    target_compile_definitions(plugin_${type} PRIVATE WEFT_TEST_TYPE=${type})
    target_link_libraries(plugin_${type} PRIVATE weft::weft)
    target_link_options(plugin_${type} PRIVATE LINKER:--exclude-libs,ALL)
    weft_warnings(plugin_${type})
    add_dependencies(weft-test-plugin plugin_${type})
    target_compile_definitions(weft-test-plugin PRIVATE
        WEFT_TEST_${macro}_PLUGIN="$<TARGET_FILE:plugin_${type}>")
endforeach()

weft_test(compile_fail ${CMAKE_CURRENT_SOURCE_DIR}/compile_fail/run.sh
    ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR}/include cases.txt)
weft_test(compile_fail.first_mistakes ${CMAKE_CURRENT_SOURCE_DIR}/compile_fail/run.sh
    ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR}/include first_mistakes.txt 1)

add_library(vectorises OBJECT EXCLUDE_FROM_ALL exec/vectorises.cpp) # For clang-tidy's sake.
target_link_libraries(vectorises PRIVATE weft::weft)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    weft_test(exec.vectorises ${CMAKE_CURRENT_SOURCE_DIR}/exec/vectorises.sh
        ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR}/include)
endif()

weft_program(weft-test-printed debugging/printed.cpp)
target_compile_options(weft-test-printed PRIVATE -O0 -g)
weft_test(debugging.printers ${CMAKE_CURRENT_SOURCE_DIR}/debugging/printers.sh
    $<TARGET_FILE:weft-test-printed> ${PROJECT_SOURCE_DIR}/tools/weft_gdb.py)

weft_build_with(for_checks weft-test-odd-names weft-test-exporter weft-test-throwing-move
    weft-test-address-space-cap weft-test-planted-race weft-test-scene-tool)

if(WEFT_BUILD_PYTHON)
    add_subdirectory(python)
endif()

add_subdirectory(docs)

if(WEFT_BUILD_EXAMPLES)
    weft_suite(examples examples/balls_game_test.cpp examples/balls_test.cpp examples/rle_test.cpp)
    target_link_libraries(weft-test-examples PRIVATE balls_game life_model)
    foreach(check published_answers command_lines)
        weft_test(examples.${check} ${CMAKE_CURRENT_SOURCE_DIR}/examples/${check}.sh
            $<TARGET_FILE_DIR:weft-life>)
    endforeach()
    weft_program(weft-test-inspector-host inspector/host.cpp)
    target_link_libraries(weft-test-inspector-host PRIVATE inspected_game)
    weft_build_with(for_checks weft-test-inspector-host)
    weft_test(inspector.programs ${CMAKE_CURRENT_SOURCE_DIR}/inspector/programs.py $<TARGET_FILE_DIR:weft-life>)
    weft_test(inspector.page ${PYTHON_WITH_NUMPY} ${CMAKE_CURRENT_SOURCE_DIR}/inspector/page.py
        $<TARGET_FILE:weft-test-inspector-host>)
    weft_program(weft-test-viewer-files sim/viewer_files.cpp)
    weft_build_with(for_checks weft-test-viewer-files)
    weft_test(examples.viewers ${PYTHON_WITH_NUMPY} -B ${CMAKE_CURRENT_SOURCE_DIR}/sim/viewers.py $<TARGET_FILE_DIR:weft-melt>)
    weft_test(examples.agents ${CMAKE_CURRENT_SOURCE_DIR}/examples/agents.py $<TARGET_FILE:weft-agents>)
    weft_test(examples.balls_cli ${CMAKE_CURRENT_SOURCE_DIR}/examples/balls_cli.sh
        $<TARGET_FILE:weft-balls> ${PROJECT_SOURCE_DIR}/examples/balls/galton.json)
    weft_test(examples.lockstep ${CMAKE_CURRENT_SOURCE_DIR}/examples/lockstep.sh
        $<TARGET_FILE:weft-lockstep>)
    weft_test(examples.melt_resumes ${CMAKE_CURRENT_SOURCE_DIR}/examples/melt_resumes.sh
        $<TARGET_FILE:weft-melt>)
    weft_test(examples.ants_resume ${CMAKE_CURRENT_SOURCE_DIR}/examples/ants_resume.sh
        $<TARGET_FILE:weft-ants>)
    weft_test(examples.hashes ${CMAKE_CURRENT_SOURCE_DIR}/examples/example_hashes.sh
        $<TARGET_FILE_DIR:weft-life>)
    weft_output_test(examples.embedding "healed=45000 died=15000 open_channels=0"
        $<TARGET_FILE:weft-embedding>)
    weft_output_test(examples.heavy_entities
        "@ fired 10800.*characters=1 bullets=[1-9][0-9][0-9][0-9][^0-9]"
        $<TARGET_FILE:weft-heavy-entities>)
    weft_output_test(examples.rooms "rooms=6 same_as_in_turn=yes" $<TARGET_FILE:weft-rooms>)
    weft_output_test(examples.physics_round_trip "awake_height=94.375 asleep_height=100"
        $<TARGET_FILE:weft-physics-round-trip>)
endif()

if(WEFT_BUILD_MPI)
    add_subdirectory(mpi)
    add_library(package_modules OBJECT EXCLUDE_FROM_ALL package/modules.cpp) # For clang-tidy's sake.
    target_link_libraries(package_modules PRIVATE weft::mpi)
endif()
