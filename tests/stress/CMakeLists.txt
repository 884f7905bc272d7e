# A library of its own, since the scheduler's tests play these too.
weft_library(random_schedule random_schedule.cpp)

weft_program(weft-stress main.cpp actions.cpp episode.cpp monitor.cpp replay.cpp reshaping.cpp)
target_link_libraries(weft-stress PRIVATE example_common random_schedule)
