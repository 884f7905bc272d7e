# Finds what the libraries need, and settles which modules are built unless their options say.

find_package(TBB 2021.5 REQUIRED)
find_package(Threads REQUIRED)

if(WEFT_BUILD_EXAMPLES)
    set(WEFT_BUILD_INSPECTOR ON)
endif()

if(WEFT_BUILD_TESTS OR WEFT_BUILD_EXAMPLES OR WEFT_BUILD_BENCH OR WEFT_BUILD_STRESS
        OR WEFT_BUILD_MPI OR WEFT_BUILD_INSPECTOR OR WEFT_BUILD_PYTHON)
    set(WEFT_BUILD_IO ON)
endif()

if(WEFT_BUILD_TESTS OR WEFT_BUILD_EXAMPLES OR WEFT_BUILD_BENCH OR WEFT_BUILD_STRESS
        OR WEFT_BUILD_INSPECTOR OR WEFT_BUILD_PYTHON)
    set(WEFT_BUILD_JSON ON)
endif()

# Within another project, a module is built only on request.
if(WEFT_BUILD_IO OR (PROJECT_IS_TOP_LEVEL AND NOT DEFINED WEFT_BUILD_IO))
    find_package(cereal QUIET)
    find_path(XXHASH_INCLUDE_DIR xxhash.h)
    if(XXHASH_INCLUDE_DIR)
        file(STRINGS ${XXHASH_INCLUDE_DIR}/xxhash.h xxhash_version
            REGEX "^#define XXH_VERSION_(MAJOR|MINOR) ")
        string(REGEX MATCHALL "[0-9]+" xxhash_version "${xxhash_version}")
        list(JOIN xxhash_version . xxhash_version)
    endif()
    # Before 0.8, XXH3 gave other hashes.
    if(cereal_FOUND AND xxhash_version VERSION_GREATER_EQUAL 0.8)
        set(WEFT_BUILD_IO ON)
        if(NOT TARGET cereal::cereal) # In cereal 1.3.0, the target has no namespace.
            add_library(cereal::cereal INTERFACE IMPORTED)
            target_link_libraries(cereal::cereal INTERFACE cereal)
        endif()
    elseif(WEFT_BUILD_IO)
        message(FATAL_ERROR "weft::io, which weft::mpi, the tests, examples, benchmark and "
            "stress program use, needs cereal, and xxHash 0.8 or later "
            "(on Debian: libcereal-dev libxxhash-dev)")
    endif()
endif()

if(WEFT_BUILD_JSON)
    find_package(nlohmann_json 3.10 REQUIRED) # On Debian: nlohmann-json3-dev.
elseif(PROJECT_IS_TOP_LEVEL AND NOT DEFINED WEFT_BUILD_JSON)
    find_package(nlohmann_json 3.10 QUIET)
    set(WEFT_BUILD_JSON ${nlohmann_json_FOUND})
endif()

if(WEFT_BUILD_INSPECTOR OR (PROJECT_IS_TOP_LEVEL AND WEFT_BUILD_IO AND WEFT_BUILD_JSON
        AND NOT CMAKE_CROSSCOMPILING AND NOT DEFINED WEFT_BUILD_INSPECTOR))
    find_package(PkgConfig QUIET)
    if(PKG_CONFIG_FOUND)
        pkg_check_modules(HTTPLIB QUIET IMPORTED_TARGET GLOBAL cpp-httplib>=0.10)
    endif()
    if(HTTPLIB_FOUND)
        set(WEFT_BUILD_INSPECTOR ON)
        find_package(CLI11 QUIET) # For weft-inspect.
    elseif(WEFT_BUILD_INSPECTOR)
        message(FATAL_ERROR "weft::inspector, which the examples use, needs cpp-httplib and "
            "pkg-config (on Debian: libcpp-httplib-dev pkgconf)")
    endif()
endif()

# A sanitized module would need a sanitized interpreter.
if(WEFT_BUILD_PYTHON OR (PROJECT_IS_TOP_LEVEL AND WEFT_BUILD_IO AND WEFT_BUILD_JSON
        AND NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize"
        AND NOT DEFINED WEFT_BUILD_PYTHON))
    # The system's first: that is the one that its package manager gave NumPy.
    find_program(Python_EXECUTABLE python3 HINTS /usr/bin)
    find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
    set(PYBIND11_NOPYTHON ON)
    find_package(pybind11 2.9 CONFIG QUIET)
    if(Python_FOUND AND pybind11_FOUND)
        set(WEFT_BUILD_PYTHON ON)
    elseif(WEFT_BUILD_PYTHON)
        message(FATAL_ERROR "The Python package needs pybind11, and the headers of Python 3.10 or "
            "later (on Debian: pybind11-dev python3-dev)")
    endif()
endif()

set(MPI_CXX_SKIP_MPICXX ON)
if(WEFT_BUILD_MPI)
    find_package(MPI 3 REQUIRED COMPONENTS CXX)
elseif(PROJECT_IS_TOP_LEVEL AND WEFT_BUILD_IO AND NOT DEFINED WEFT_BUILD_MPI)
    find_package(MPI 3 QUIET COMPONENTS CXX)
    set(WEFT_BUILD_MPI ${MPI_FOUND})
endif()
