# Turns on the warnings for one of Weft's own targets. Its users' flags are left alone.
function(weft_warnings target)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wconversion -Wshadow
        $<$<BOOL:${WEFT_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# weft_program(<name> <source>...): a program of this project.
function(weft_program name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE weft::weft)
    weft_warnings(${name})
endfunction()
