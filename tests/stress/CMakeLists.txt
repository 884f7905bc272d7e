# Libraries of their own, since the tests play these too.
weft_library(random_schedule random_schedule.cpp)
weft_library(random_program program_steps.cpp program_world.cpp random_program.cpp resuming.cpp)
target_link_libraries(random_program PUBLIC weft::io)

weft_library(operations ../operations/operations.cpp)
target_include_directories(operations PUBLIC .. ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(operations PUBLIC weft::io weft::json)

weft_program(weft-stress
    actions.cpp
    copying.cpp
    episode.cpp
    linking.cpp
    main.cpp
    monitor.cpp
    operating.cpp
    replay.cpp
    reshaping.cpp)
target_link_libraries(weft-stress PRIVATE example_common operations random_program random_schedule)
weft_build_with(for_checks operations random_schedule random_program weft-stress)

if(WEFT_BUILD_INSPECTOR)
    weft_library(inspecting inspecting.cpp)
    target_link_libraries(inspecting PRIVATE inspector_client random_program)
    target_compile_options(inspecting PRIVATE ${weft_quick_build_flag})
    target_link_libraries(weft-stress PRIVATE inspecting)
    target_compile_definitions(weft-stress PRIVATE WEFT_STRESS_INSPECTOR)
endif()
