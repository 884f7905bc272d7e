include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/weft)
install(TARGETS weft EXPORT weft-targets)
install(DIRECTORY include/weft TYPE INCLUDE)
install(EXPORT weft-targets NAMESPACE weft:: DESTINATION ${package_dir})
if(WEFT_BUILD_IO)
    install(TARGETS weft_io EXPORT weft-io-targets)
    install(EXPORT weft-io-targets NAMESPACE weft:: DESTINATION ${package_dir})
endif()

if(WEFT_BUILD_MPI)
    install(TARGETS weft_mpi EXPORT weft-mpi-targets)
    install(EXPORT weft-mpi-targets NAMESPACE weft:: DESTINATION ${package_dir})
endif()

# A program written against one release keeps working with every later one.
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/weft-config.cmake ${PROJECT_BINARY_DIR}/weft-config-version.cmake
    DESTINATION ${package_dir})
