find_package(SDL2 REQUIRED)

weft_program(weft-embedding embedding.cpp)
weft_program(weft-physics-round-trip physics_round_trip.cpp)

# The model is a library of its own so that the tests can check its physics.
add_library(balls_model STATIC balls/model.cpp)
target_include_directories(balls_model PUBLIC .)
target_link_libraries(balls_model PUBLIC weft::weft)
weft_warnings(balls_model)

weft_program(weft-balls balls/main.cpp balls/options.cpp balls/canvas.cpp balls/window.cpp)
target_link_libraries(weft-balls PRIVATE balls_model SDL2::SDL2 cli_checks)
