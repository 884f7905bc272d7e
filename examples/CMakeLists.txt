find_package(SDL2 2.0.20 REQUIRED)
find_path(IMGUI_INCLUDE_DIR imgui.h PATH_SUFFIXES imgui REQUIRED)
find_library(IMGUI_LIBRARY imgui REQUIRED)
find_library(STB_LIBRARY stb) # Debian builds ImGui without its own copy.

weft_program(weft-embedding embedding.cpp)
weft_program(weft-physics-round-trip physics_round_trip.cpp)
weft_program(weft-heavy-entities heavy_entities.cpp)
weft_program(weft-rooms rooms.cpp)

weft_library(example_window common/window.cpp)
target_link_libraries(example_window PUBLIC SDL2::SDL2 example_common)

# A model is a library of its own so that the tests can check it.
weft_library(balls_model balls/collisions.cpp balls/model.cpp balls/scenes.cpp)
target_link_libraries(balls_model PUBLIC example_common weft::json)

weft_library(balls_game balls/canvas.cpp balls/game.cpp balls/options.cpp balls/overlay.cpp)
target_include_directories(balls_game SYSTEM PUBLIC ${IMGUI_INCLUDE_DIR})
target_link_libraries(balls_game PUBLIC balls_model example_window weft::inspector
    ${IMGUI_LIBRARY} $<$<BOOL:${STB_LIBRARY}>:${STB_LIBRARY}>)

weft_program(weft-balls balls/main.cpp)
target_link_libraries(weft-balls PRIVATE balls_game)

weft_library(life_model life/model.cpp life/rle.cpp)
target_link_libraries(life_model PUBLIC example_common)
weft_program(weft-life life/main.cpp)
target_link_libraries(weft-life PRIVATE life_model)

weft_library(melt_model melt/model.cpp melt/run.cpp)
target_link_libraries(melt_model PUBLIC example_common weft::io)
weft_program(weft-melt melt/main.cpp)
target_link_libraries(weft-melt PRIVATE melt_model)

weft_library(contacts_model contacts/model.cpp contacts/run.cpp)
target_link_libraries(contacts_model PUBLIC example_common)
weft_program(weft-contacts contacts/main.cpp)
target_link_libraries(weft-contacts PRIVATE contacts_model)
weft_program(weft-epidemic epidemic.cpp)
weft_program(weft-forest forest.cpp)
weft_program(weft-wolves wolves/main.cpp wolves/model.cpp)
weft_program(weft-agents agents/flocking.cpp agents/main.cpp agents/schelling.cpp agents/wolfsheep.cpp)
foreach(program weft-agents weft-epidemic weft-forest weft-wolves)
    target_link_libraries(${program} PRIVATE example_common)
endforeach()

weft_program(weft-flock flock/main.cpp flock/model.cpp)
target_link_libraries(weft-flock PRIVATE example_window)

weft_program(weft-ants ants/main.cpp ants/model.cpp)
target_link_libraries(weft-ants PRIVATE example_window weft::io)

weft_program(weft-lockstep
    lockstep/battle.cpp lockstep/main.cpp lockstep/match.cpp lockstep/peer.cpp
    lockstep/renderer.cpp lockstep/routes.cpp)
target_link_libraries(weft-lockstep PRIVATE example_window weft::io weft::json)
weft_embed(weft-lockstep lockstep/armies.json)

foreach(target weft-ants weft-epidemic weft-flock weft-life weft-lockstep weft-wolves)
    target_link_libraries(${target} PRIVATE weft::inspector)
endforeach()
foreach(target contacts_model melt_model)
    target_link_libraries(${target} PUBLIC weft::inspector)
endforeach()

if(WEFT_BUILD_MPI)
    foreach(model contacts life melt)
        weft_program(weft-${model}-mpi ${model}/main_mpi.cpp)
        target_link_libraries(weft-${model}-mpi PRIVATE ${model}_model weft::mpi)
    endforeach()
endif()

get_directory_property(examples BUILDSYSTEM_TARGETS)
weft_build_with(for_examples ${examples})
