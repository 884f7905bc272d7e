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
    weft_test(docs.model_to_plot ${CMAKE_CURRENT_SOURCE_DIR}/model_to_plot.sh ${PYTHON_WITH_NUMPY}
        $<TARGET_FILE_DIR:weft-ants>)
else()
    list(REMOVE_ITEM pages ${manual}/tutorial.md)
endif()

# Builds the C++ block of that number, and checks that it prints the text block of that number.
function(page_prints page name program output)
    add_custom_command(OUTPUT ${name}.cpp
        COMMAND ${snippets} block ${manual}/${page}.md cpp ${program} > ${name}.cpp
        DEPENDS ${snippets} ${manual}/${page}.md)
    weft_program(weft-test-${name} ${name}.cpp)
    target_link_libraries(weft-test-${name} PRIVATE weft::json)
    weft_test(docs.${name}
        ${snippets} prints ${manual}/${page}.md ${output} $<TARGET_FILE:weft-test-${name}>)
endfunction()

foreach(number RANGE 7)
    page_prints(recipes recipe-${number} ${number} ${number})
endforeach()
find_library(BOX2D_LIBRARY box2d REQUIRED)
target_link_libraries(weft-test-recipe-5 PRIVATE ${BOX2D_LIBRARY})
page_prints(scenes scenes 0 0)
page_prints(dynamic dynamic 0 0)
page_prints(snapshots second-version 1 0)
page_prints(members members 0 0)
page_prints(agents agents 0 0)

get_directory_property(programs BUILDSYSTEM_TARGETS)
weft_build_with(for_checks ${programs})
set_target_properties(${programs} PROPERTIES UNITY_BUILD OFF)

foreach(page IN LISTS pages)
    get_filename_component(name ${page} NAME_WE)
    add_test(NAME docs.page.${name} COMMAND_EXPAND_LISTS
        COMMAND ${snippets} check ${page} ${CMAKE_CXX_COMPILER} "-I$<JOIN:$<REMOVE_DUPLICATES:${folders}>,;-I>")
endforeach()
