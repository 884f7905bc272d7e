# The CMake package, pkg-config files and the Debian package. An install works wherever it is moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/weft)
file(RELATIVE_PATH pc_to_include
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

if(APPLE)
    set(own_folder @loader_path)
else()
    set(own_folder "$ORIGIN")
endif()

# install_module(<target> <pkg-config name> <what that requires> <its compiler flags>)
function(install_module target name requires flags)
    target_include_directories(${target} INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${own_folder})
    install(TARGETS ${target} EXPORT ${name}-targets)
    install(EXPORT ${name}-targets NAMESPACE weft:: DESTINATION ${package_dir})
    configure_file(cmake/weft.pc.in ${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

if(WEFT_EXPORT_FP_CONTRACT AND NOT MSVC)
    set(exported_flags -ffp-contract=off)
endif()
install_module(weft weft tbb "${exported_flags}")
set(debian_needs "libtbb-dev (>= 2021.5)")
if(WEFT_BUILD_IO)
    install_module(weft_io weft-io weft "")
    list(APPEND debian_needs libcereal-dev)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3-numpy, python3-xxhash")
endif()
if(WEFT_BUILD_JSON)
    install_module(weft_json weft-json weft "")
endif()
if(WEFT_BUILD_MPI)
    install_module(weft_mpi weft-mpi weft-io "")
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS libopenmpi-dev)
endif()

install(DIRECTORY include/weft TYPE INCLUDE)
install(FILES tools/weft.py tools/weft_gdb.py DESTINATION ${CMAKE_INSTALL_DATADIR}/weft)
install(FILES LICENSE TYPE DOC)

# A release serves the programs that were written for it, or for the release before.
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY SameMajorVersion)
file(APPEND ${PROJECT_BINARY_DIR}/weft-config-version.cmake [[
if(PACKAGE_FIND_VERSION AND PACKAGE_FIND_VERSION VERSION_LESS 0.2)
  set(PACKAGE_VERSION_COMPATIBLE FALSE)
endif()
]])
install(FILES cmake/weft-config.cmake ${PROJECT_BINARY_DIR}/weft-config-version.cmake
    DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR DEB)
    set(CPACK_PACKAGE_NAME libweft-dev)
    if(NOT CPACK_PACKAGE_CONTACT)
        set(CPACK_PACKAGE_CONTACT "The Weft project")
    endif()
    set(CPACK_PACKAGE_DESCRIPTION "Headers and libraries of a C++20 entity-component store.")
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
    list(JOIN debian_needs ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ${BUILD_SHARED_LIBS})
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ${BUILD_SHARED_LIBS}) # And so the call to ldconfig.
    include(CPack)
endif()
