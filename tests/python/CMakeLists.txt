# A model with a member of each kind, which the tests import beside the package.
Python_add_library(test_model MODULE WITH_SOABI model.cpp)
set_target_properties(test_model PROPERTIES
    OUTPUT_NAME model CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(test_model PRIVATE pybind11::headers weft::weft)
target_compile_options(test_model PRIVATE ${weft_quick_build_flag})
weft_warnings(test_model)

weft_test(python.package ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python.package PROPERTIES
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_BINARY_DIR})

if(WEFT_INSTALL)
    weft_test(python.template ${CMAKE_CURRENT_SOURCE_DIR}/template.sh ${PROJECT_BINARY_DIR} ${Python_EXECUTABLE})
    set_tests_properties(python.template PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endif()

# For clang-tidy's sake.
add_library(households_template OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/households/households.cpp)
target_link_libraries(households_template PRIVATE pybind11::headers Python::Module weft::weft)
