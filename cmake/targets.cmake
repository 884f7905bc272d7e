# The flags of each kind of compiler. clang-cl takes those of MSVC.
if(MSVC)
    # Left out: padding for alignas, and code that `if constexpr` leaves unreachable.
    set(weft_warning_flags /W4 /wd4324 /wd4702 /permissive- /Zc:__cplusplus /utf-8 /bigobj
        -D_CRT_SECURE_NO_WARNINGS $<$<BOOL:${WEFT_WARNINGS_AS_ERRORS}>:/WX>)
    # From Visual Studio 2022 on, /fp:precise does not fuse.
    set(weft_no_fusing_flag $<IF:$<CXX_COMPILER_ID:MSVC>,/fp:precise,/clang:-ffp-contract=off>)
    set(weft_quick_build_flag /Od)
else()
    set(weft_warning_flags -Wall -Wextra -Wpedantic -Wconversion -Wshadow
        $<$<BOOL:${WEFT_WARNINGS_AS_ERRORS}>:-Werror> $<$<BOOL:${MINGW}>:-Wa,-mbig-obj>)
    set(weft_no_fusing_flag -ffp-contract=off)
    set(weft_quick_build_flag -O0)
endif()

# Turns on the warnings for one of Weft's own targets. Its users' flags are left alone.
function(weft_warnings target)
    target_compile_options(${target} PRIVATE ${weft_warning_flags})
    if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
        # It sees overlapping copies in std::string's operator+ where there are none.
        target_compile_options(${target} PRIVATE -Wno-restrict)
    endif()
endfunction()

# For a library that is installed. It is position-independent, so that plug-ins can link it.
function(weft_module target)
    set_target_properties(${target} PROPERTIES
        POSITION_INDEPENDENT_CODE ON
        # The modules call each other's internals, so a shared library exports all its functions.
        CXX_VISIBILITY_PRESET default
        WINDOWS_EXPORT_ALL_SYMBOLS ON
        VERSION ${PROJECT_VERSION}
        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    if(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
        target_compile_options(${target} PRIVATE -fno-semantic-interposition)
    endif()
    weft_warnings(${target})
    # Several sources to a unit build three times as fast.
    if(NOT DEFINED CMAKE_UNITY_BUILD)
        set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 24)
    endif()
endfunction()

# weft_program(<name> <source>...): a program of this project.
function(weft_program name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE weft::weft)
    weft_warnings(${name})
endfunction()

# weft_embed(<target> <file>): lets the target's sources include the file's text as a string, by its
# name with ".inc" added.
function(weft_embed target path)
    get_filename_component(name ${path} NAME)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/embedded)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    # One literal to a line, since MSVC limits their length.
    string(REPLACE "\n" "\n)weft\"\nR\"weft(" text "${text}")
    file(CONFIGURE OUTPUT ${folder}/${name}.inc CONTENT "R\"weft(@text@)weft\"\n" @ONLY)
    target_include_directories(${target} PRIVATE ${folder})
endfunction()

# weft_library(<name> <source>...): code that several of them share.
function(weft_library name)
    add_library(${name} STATIC ${ARGN})
    target_link_libraries(${name} PUBLIC weft::weft)
    weft_warnings(${name})
endfunction()
