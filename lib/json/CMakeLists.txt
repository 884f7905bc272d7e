add_library(weft_json
    document.cpp
    entity.cpp
    scene.cpp
    scene_of.cpp
    scene_reader.cpp
    schema.cpp
    value_reading.cpp
    value_writing.cpp
)
add_library(weft::json ALIAS weft_json)
weft_module(weft_json)
set_target_properties(weft_json PROPERTIES EXPORT_NAME json)

target_include_directories(weft_json PRIVATE ..)
target_link_libraries(weft_json PUBLIC weft::weft)
# Compiled in from its headers, so that users need neither it nor the same version of it.
target_link_libraries(weft_json PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
