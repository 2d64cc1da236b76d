# The install rules, and CPack's tarball and .deb. The result works from any prefix.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/codicil")
# The command looks for its class library at this path, from the folder above its own.
set(data_dir share/codicil)
set(class_library_dir ${data_dir}/class-library)

# Our sources alone include the header-only libraries, so a game need not have them.
function(_codicil_keep_header_libraries_private target)
    get_target_property(links ${target} INTERFACE_LINK_LIBRARIES)
    if(NOT links)
        return()
    endif()
    set(exported "")
    foreach(link IN LISTS links)
        string(REGEX REPLACE "^\\$<LINK_ONLY:(.+)>$" "\\1" library "${link}")
        if(TARGET "${library}")
            get_target_property(type "${library}" TYPE)
            if(type STREQUAL "INTERFACE_LIBRARY")
                set(link "$<BUILD_INTERFACE:${link}>")
            endif()
        endif()
        list(APPEND exported "${link}")
    endforeach()
    set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES "${exported}")
endfunction()

foreach(part IN ITEMS stackdata binding vm jit embed tools)
    if(NOT TARGET codicil_${part})
        continue()
    endif()
    _codicil_keep_header_libraries_private(codicil_${part})
    set_target_properties(codicil_${part} PROPERTIES EXPORT_NAME ${part})
    install(TARGETS codicil_${part} EXPORT codicil INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
    get_target_property(folder codicil_${part} SOURCE_DIR)
    if(IS_DIRECTORY "${folder}/include")
        install(DIRECTORY "${folder}/include/" TYPE INCLUDE)
    endif()
endforeach()
set_target_properties(codicil_embed PROPERTIES EXPORT_NAME codicil)
set_target_properties(codicil_cli PROPERTIES EXPORT_NAME cli)
install(TARGETS codicil_cli EXPORT codicil RUNTIME DESTINATION bin)
install(EXPORT codicil NAMESPACE codicil:: FILE codicil-targets.cmake DESTINATION "${config_dir}")

# The Lua adapter is compiled by the game, against the game's own Lua.
install(DIRECTORY binding/lua DESTINATION ${data_dir}/binding)
file(GLOB binding_headers binding/*.h)
install(FILES ${binding_headers} DESTINATION ${data_dir}/binding)

configure_package_config_file(cmake/codicil-config.cmake.in package/codicil-config.cmake
    INSTALL_DESTINATION "${config_dir}" PATH_VARS class_library_dir data_dir)
write_basic_package_version_file(package/codicil-config-version.cmake COMPATIBILITY SameMinorVersion)
set(modules CodicilApi.cmake CodicilCSharp.cmake CodicilPack.cmake FindDotnetSdk.cmake FindFFI.cmake FindxxHash.cmake
    Scripts.csproj.in compile_csharp.cmake generate_api.cpp.in)
list(TRANSFORM modules PREPEND cmake/)
install(FILES ${modules} "${PROJECT_BINARY_DIR}/package/codicil-config.cmake"
    "${PROJECT_BINARY_DIR}/package/codicil-config-version.cmake" DESTINATION "${config_dir}")

# Packed while installing, so that a build which is never installed does not pay for it.
set(packed "${PROJECT_BINARY_DIR}/package/class-library")
install(CODE "
    set(emulator \"${CMAKE_CROSSCOMPILING_EMULATOR}\")
    file(REMOVE_RECURSE \"${packed}\")
    execute_process(COMMAND \${emulator} \"$<TARGET_FILE:codicil_cli>\" pack --all --output \"${packed}\"
        --class-library \"${CODICIL_FRAMEWORK_DIR}\" COMMAND_ERROR_IS_FATAL ANY)")
install(DIRECTORY "${packed}" DESTINATION ${data_dir})

install(FILES LICENSE README.md DESTINATION share/doc/codicil)
install(DIRECTORY docs examples DESTINATION share/doc/codicil PATTERN build EXCLUDE)

# CPack's settings are global, so inside a game's build they are the game's.
if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ DEB)
    set(CPACK_PACKAGE_NAME codicil)
    set(CPACK_PACKAGE_FILE_NAME "codicil-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
    set(CPACK_PACKAGE_CONTACT "The Codicil authors")
    set(CPACK_PACKAGE_DESCRIPTION "A C++20 library that runs sandboxed .NET assemblies, with its command and CMake package.")
    set(CPACK_STRIP_FILES ON)
    set(CPACK_VERBATIM_VARIABLES ON)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6, libstdc++6, libffi-dev, libfmt-dev, libxxhash-dev, zlib1g-dev")
    if(CODICIL_JIT)
        string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libasmjit-dev")
    endif()
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
        set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
    endif()
    include(CPack)
endif()
