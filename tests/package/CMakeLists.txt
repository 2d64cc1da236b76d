# What a shipped game relies on. check_package.sh has the checks that build Codicil again, under `./dev package`.
codicil_compile_csharp(OUTPUT Guest.dll SOURCES guest.cs LIBRARY)
add_custom_target(package_test_assemblies DEPENDS Guest.dll)

codicil_gtest(package_test SOURCES guest_test.cpp pack_test.cpp LIBRARIES codicil::codicil codicil_vm LABELS package)
add_dependencies(package_test package_test_assemblies)
target_compile_options(package_test PRIVATE -O0)
target_precompile_headers(package_test PRIVATE guest.h)
target_compile_definitions(package_test PRIVATE GUEST_DLL="${CMAKE_CURRENT_BINARY_DIR}/Guest.dll"
    CODICIL_FRAMEWORK_DIR="${CODICIL_FRAMEWORK_DIR}")

# Only so that the linter knows their flags.
codicil_library(package_plugin EXCLUDE_FROM_ALL plugin/plugin.cpp plugin/main.cpp)
target_link_libraries(package_plugin PRIVATE codicil::codicil)

# Once is enough. The linter's configuration needs the flags of its file.
if(CMAKE_BUILD_TYPE STREQUAL "Release" OR CODICIL_FUZZ)
    set(oracle "${PROJECT_SOURCE_DIR}/examples/arena/mods/Oracle.cs")
    add_custom_command(OUTPUT MendedOracle.cs COMMAND sed "s/future <= 255/future < 255/" "${oracle}" > MendedOracle.cs
        DEPENDS "${oracle}" VERBATIM)
    get_target_property(arena_api ArenaApi CODICIL_ASSEMBLY)
    codicil_compile_csharp(OUTPUT mended/Oracle.dll SOURCES "${CMAKE_CURRENT_BINARY_DIR}/MendedOracle.cs" LIBRARY
        REFERENCES "${arena_api}")

    codicil_gtest(arena_test SOURCES arena_test.cpp "${CMAKE_CURRENT_BINARY_DIR}/mended/Oracle.dll" LIBRARIES arena_game
        LABELS package)
    add_dependencies(arena_test arena_mods)
    target_compile_options(arena_test PRIVATE -O0)
    target_compile_definitions(arena_test PRIVATE ORACLE="$<TARGET_PROPERTY:Oracle,CODICIL_ASSEMBLY>"
        MENDED_ORACLE="${CMAKE_CURRENT_BINARY_DIR}/mended/Oracle.dll")
endif()

if(CMAKE_BUILD_TYPE STREQUAL "Release" AND CODICIL_INSTALL AND NOT CMAKE_CROSSCOMPILING)
    add_test(NAME package.installed COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check_install.sh" "${PROJECT_BINARY_DIR}"
        "${CODICIL_DOTNET}")
endif()
