weft_program(weft-stress main.cpp actions.cpp episode.cpp monitor.cpp replay.cpp reshaping.cpp)
target_link_libraries(weft-stress PRIVATE cli_checks)
