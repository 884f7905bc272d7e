set(snippets ${CMAKE_CURRENT_SOURCE_DIR}/snippets.py)
set(manual ${PROJECT_SOURCE_DIR}/docs)

set(folders ${PROJECT_SOURCE_DIR}/include $<TARGET_PROPERTY:cereal::cereal,INTERFACE_INCLUDE_DIRECTORIES>)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/*.md ${manual}/*.md)
if(WEFT_BUILD_MPI)
    list(APPEND folders ${MPI_CXX_INCLUDE_DIRS})
else()
    list(REMOVE_ITEM pages ${manual}/mpi.md)
endif()

if(WEFT_BUILD_EXAMPLES)
    find_package(SDL2 REQUIRED)
    list(APPEND folders $<TARGET_PROPERTY:SDL2::SDL2,INTERFACE_INCLUDE_DIRECTORIES>)
    add_custom_command(OUTPUT tutorial.cpp
        COMMAND ${snippets} join ${manual}/tutorial.md tutorial.cpp
        DEPENDS ${snippets} ${manual}/tutorial.md)
    weft_program(weft-test-tutorial tutorial.cpp)
    target_link_libraries(weft-test-tutorial PRIVATE SDL2::SDL2)
    weft_output_test(docs.tutorial_runs "^20 balls.$" $<TARGET_FILE:weft-test-tutorial> 300)
    set_tests_properties(docs.tutorial_runs PROPERTIES ENVIRONMENT SDL_VIDEODRIVER=dummy)

    add_custom_command(OUTPUT percolation.cpp
        COMMAND ${snippets} block ${manual}/models.md cpp 0 > percolation.cpp
        DEPENDS ${snippets} ${manual}/models.md)
    weft_program(weft-test-percolation percolation.cpp)
    weft_build_with(for_checks weft-test-percolation)
    weft_test(docs.model_to_plot ${CMAKE_CURRENT_SOURCE_DIR}/model_to_plot.sh ${PYTHON_WITH_NUMPY}
        $<TARGET_FILE_DIR:weft-ants>)
else()
    list(REMOVE_ITEM pages ${manual}/tutorial.md)
endif()

# Builds each example, and checks that it prints what its page says.
find_library(BOX2D_LIBRARY box2d REQUIRED)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page IN LISTS pages)
    get_filename_component(title ${page} NAME_WE)
    execute_process(COMMAND ${snippets} examples ${page} OUTPUT_VARIABLE numbers COMMAND_ERROR_IS_FATAL ANY)
    foreach(number IN LISTS numbers)
        set(name ${title}-${number})
        add_custom_command(OUTPUT ${name}.cpp
            COMMAND ${snippets} block ${page} cpp ${number} > ${name}.cpp
            DEPENDS ${snippets} ${page})
        weft_program(weft-docs-${name} ${name}.cpp)
        target_link_libraries(weft-docs-${name} PRIVATE weft::json ${BOX2D_LIBRARY})
        weft_test(docs.${name} ${snippets} prints ${page} ${number} $<TARGET_FILE:weft-docs-${name}>)
    endforeach()
endforeach()

get_directory_property(programs BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM programs weft-test-percolation) # It has real work to do.
weft_build_with(for_smoke_tests ${programs})
set_target_properties(${programs} PROPERTIES UNITY_BUILD OFF)

foreach(page IN LISTS pages)
    get_filename_component(name ${page} NAME_WE)
    add_test(NAME docs.page.${name} COMMAND_EXPAND_LISTS
        COMMAND ${snippets} check ${page} ${CMAKE_CXX_COMPILER} "-I$<JOIN:$<REMOVE_DUPLICATES:${folders}>,;-I>")
endforeach()
