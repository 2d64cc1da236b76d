# The assemblies that compare_peers.sh runs. Only `./dev bench` builds them, as only it installs Mono.
set(CODICIL_MONO_LIBRARY_DIR /usr/lib/mono/4.5 CACHE PATH "Mono's class library")

file(GLOB workloads CONFIGURE_DEPENDS workloads/*.cs)
set(assemblies "")
foreach(source IN LISTS workloads)
    cmake_path(GET source STEM name)
    codicil_compile_csharp(OUTPUT net/${name}.dll SOURCES "${source}")
    codicil_compile_csharp(OUTPUT mono/${name}.dll SOURCES "${source}" CLASS_LIBRARY "${CODICIL_MONO_LIBRARY_DIR}")
    list(APPEND assemblies net/${name}.dll mono/${name}.dll)
endforeach()
add_custom_target(bench_workloads DEPENDS ${assemblies})

# Elsewhere it would measure nothing of interest. The linter's configuration needs the flags of its files.
if(CMAKE_BUILD_TYPE STREQUAL "Release" OR CODICIL_FUZZ)
    add_subdirectory(calls)
endif()
