# Leaves the package in <build>/python/weft.

set(package ${CMAKE_CURRENT_BINARY_DIR}/weft)

Python_add_library(weft_python MODULE WITH_SOABI
    src/changes.cpp
    src/columns.cpp
    src/module.cpp
    src/running.cpp
    src/shared_world.cpp
    src/types.cpp
    src/values.cpp)
set_target_properties(weft_python PROPERTIES
    OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY $<1:${package}> # With no folder for the configuration.
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD ON)
target_link_libraries(weft_python PRIVATE pybind11::headers weft::io weft::json)
weft_warnings(weft_python)
if(WEFT_BUILD_INSPECTOR)
    target_link_libraries(weft_python PRIVATE weft::inspector)
    target_compile_definitions(weft_python PRIVATE WEFT_PYTHON_INSPECTOR)
endif()

file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS weft/*.py weft/py.typed)
foreach(file IN LISTS files)
    configure_file(${file} ${package} COPYONLY)
endforeach()
