add_library(weft_inspector
    catalogue.cpp
    desk.cpp
    edit.cpp
    filter.cpp
    history.cpp
    inspector.cpp
    map.cpp
    recorders.cpp
    server.cpp
    session.cpp
    views.cpp
)
add_library(weft::inspector ALIAS weft_inspector)
weft_module(weft_inspector)
set_target_properties(weft_inspector PROPERTIES EXPORT_NAME inspector)

foreach(file page.html page.css dom.js state.js values.js lists.js charts.js frames.js main.js)
    weft_embed(weft_inspector ${CMAKE_CURRENT_SOURCE_DIR}/page/${file})
endforeach()

target_include_directories(weft_inspector PRIVATE ..)
target_link_libraries(weft_inspector PUBLIC weft::io weft::json)
target_link_libraries(weft_inspector PRIVATE
    $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> $<BUILD_INTERFACE:PkgConfig::HTTPLIB>
    $<INSTALL_INTERFACE:cpp-httplib>)
