# liborthant, and everything that is installed.
include(GNUInstallDirs)

# The engine's objects serve the command and the library alike. Only what orthant.h declares is visible.
add_library(library SHARED $<FILTER:$<TARGET_OBJECTS:engine>,EXCLUDE,/base/json.c.o$> src/base/json.c)

# json.c replaces Jansson's allocator, which a library may do only to a copy of its own.
find_library(JANSSON_ARCHIVE libjansson.a HINTS ${LIBRARIES_LIBRARY_DIRS})
if(JANSSON_ARCHIVE)
    # Debian compiles the archive for programs, so a library cannot link its one use of stdin, in json_loadf.
    execute_process(COMMAND ${CMAKE_OBJCOPY} --redefine-sym stdin=ort_jansson_stdin ${JANSSON_ARCHIVE}
        ${CMAKE_BINARY_DIR}/libjansson.a COMMAND_ERROR_IS_FATAL ANY)
    target_link_libraries(library PRIVATE ${CMAKE_BINARY_DIR}/libjansson.a)
    target_link_options(library PRIVATE LINKER:--exclude-libs,libjansson.a)
else()
    target_compile_definitions(library PRIVATE ORTHANT_SHARED_JANSSON)
endif()
target_link_libraries(library PRIVATE engine) # for the wider kernels, and the libraries that it needs
target_link_options(library PRIVATE LINKER:-Bsymbolic)
target_include_directories(library INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(library PROPERTIES OUTPUT_NAME orthant EXPORT_NAME orthant)

add_custom_command(OUTPUT orthant.1 orthant.bash DEPENDS orthant
    COMMAND orthant --manual > orthant.1
    COMMAND orthant --completion > orthant.bash)
add_custom_target(manual ALL DEPENDS orthant.1 orthant.bash)

if(SKBUILD)
    set(data_prefix ${SKBUILD_DATA_DIR}/)
    install(TARGETS orthant DESTINATION ${SKBUILD_SCRIPTS_DIR})
    install(TARGETS library DESTINATION orthant)
else()
    set_target_properties(library PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
    install(TARGETS orthant)
    install(TARGETS library EXPORT orthant)
    install(DIRECTORY include/ TYPE INCLUDE)

    include(CMakePackageConfigHelpers)
    set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/orthant)
    write_basic_package_version_file(orthant-config-version.cmake COMPATIBILITY SameMajorVersion)
    install(EXPORT orthant NAMESPACE orthant:: FILE orthant-config.cmake DESTINATION ${package_folder})
    install(FILES ${CMAKE_BINARY_DIR}/orthant-config-version.cmake DESTINATION ${package_folder})

    # Its paths start from its own place, so the prefix may be chosen at installation, or moved.
    file(RELATIVE_PATH headers_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    configure_file(cmake/orthant.pc.in orthant.pc @ONLY)
    install(FILES ${CMAKE_BINARY_DIR}/orthant.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
install(FILES ${CMAKE_BINARY_DIR}/orthant.1 DESTINATION ${data_prefix}${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_BINARY_DIR}/orthant.bash RENAME orthant
    DESTINATION ${data_prefix}${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
