# What keeps the build of Weft's own programs short: few units, little optimisation where speed is
# not measured, and precompiled headers.

set(weft_umbrellas <weft/field.hpp> <weft/io.hpp> <weft/schedule.hpp> <weft/sim.hpp>)
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")

# weft_precompile(<name> <optimisation flags> <header>...): a header for weft_build_with.
function(weft_precompile name flags)
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/precompiled.cpp)
    target_link_libraries(${name} PRIVATE weft::io)
    target_precompile_headers(${name} PRIVATE ${ARGN})
    weft_warnings(${name})
    # With these, ccache can store the header and the units that use it.
    list(APPEND flags $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>
        "$<$<CXX_COMPILER_ID:Clang,AppleClang>:SHELL:-Xclang -fno-pch-timestamp>")
    set_target_properties(${name} PROPERTIES WEFT_FLAGS "${flags}")
    target_compile_options(${name} PRIVATE ${flags})
endfunction()

# weft_build_with(<precompiled header> <target>...): builds each as one unit, with that header and
# its flags.
function(weft_build_with header)
    get_target_property(flags ${header} WEFT_FLAGS)
    foreach(target IN LISTS ARGN)
        target_link_libraries(${target} PRIVATE weft::io)
        target_compile_options(${target} PRIVATE ${flags})
        target_precompile_headers(${target} REUSE_FROM ${header})
        set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    endforeach()
endfunction()

if(NOT MSVC)
    set(weft_test_flag $<$<CONFIG:Release>:-O1>)
endif()
weft_precompile(for_examples "" ${weft_umbrellas})
weft_precompile(for_checks "${weft_test_flag}" ${weft_umbrellas})
weft_precompile(for_smoke_tests ${weft_quick_build_flag} ${weft_umbrellas})
