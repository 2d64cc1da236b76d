# Finds every package that the build uses. ./dev lists the Debian packages that provide them.
find_package(DotnetSdk REQUIRED)
find_package(xxHash REQUIRED)
find_package(FFI REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(utf8cpp REQUIRED)
find_package(ZLIB REQUIRED)

if(CODICIL_TOOLS)
    find_package(nlohmann_json 3.11 REQUIRED)
endif()

if(CODICIL_JIT)
    find_package(asmjit REQUIRED)

    # asmjit's package states no version, so ask its headers. The probe runs at every configure, as packages change.
    try_compile(asmjit_has_supported_names
        SOURCE_FROM_CONTENT asmjit_names.cpp
            "#include <asmjit/core.h>\nauto size(asmjit::CodeHolder& code) { return code.codeSize(); }\nint main() {}\n"
        LINK_LIBRARIES asmjit::asmjit
        CXX_STANDARD 20
        NO_CACHE)
    if(NOT asmjit_has_supported_names)
        message(FATAL_ERROR
            "The asmjit in ${asmjit_DIR} is not supported: it lacks CodeHolder::codeSize. asmjit renamed its API to "
            "snake_case in 2025, and Codicil uses the earlier camelCase API, as in Debian 12's libasmjit-dev. "
            "Set asmjit_DIR to such a version, or configure with -DCODICIL_JIT=OFF.")
    endif()

    if(CODICIL_FOR_SHARED_LIBRARY OR CMAKE_POSITION_INDEPENDENT_CODE)
        try_compile(asmjit_is_position_independent
            SOURCE_FROM_CONTENT asmjit_shared.cpp "int main() {}\n"
            LINK_OPTIONS -shared
            LINK_LIBRARIES -Wl,--whole-archive asmjit::asmjit -Wl,--no-whole-archive
            NO_CACHE)
    endif()
    if(CODICIL_FOR_SHARED_LIBRARY AND NOT asmjit_is_position_independent)
        message(WARNING
            "Codicil is built without its JIT, because the asmjit in ${asmjit_DIR} is not position-independent and "
            "so cannot be linked into a shared library. Scripts give the same results, more slowly. Set asmjit_DIR "
            "to a build with -fPIC to keep the JIT, or CODICIL_JIT to OFF to silence this.")
        set(CODICIL_JIT OFF)
    endif()
endif()

if(CODICIL_BUILD_TESTS)
    find_package(GTest REQUIRED)
    if(NOT CMAKE_CROSSCOMPILING)
        find_package(benchmark REQUIRED)
    endif()
endif()
