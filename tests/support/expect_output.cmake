# cmake -DEXPECTED=<regular expression> -P expect_output.cmake -- <command>...
# Fails unless the command succeeds, and prints a match.

math(EXPR last "${CMAKE_ARGC} - 1")
foreach(i RANGE 5 ${last})
    list(APPEND command "${CMAKE_ARGV${i}}")
endforeach()
execute_process(COMMAND ${command} RESULT_VARIABLE status OUTPUT_VARIABLE output)
if(NOT status EQUAL 0 OR NOT output MATCHES "${EXPECTED}")
    message(FATAL_ERROR "Expected status 0 and '${EXPECTED}', got status ${status} and:\n${output}")
endif()
