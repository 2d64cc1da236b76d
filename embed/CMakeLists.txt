codicil_library(codicil_embed api_check.cpp assembly.cpp bridge.cpp collections.cpp domain.cpp domain_options.cpp
    domain_upkeep.cpp images.cpp
    members.cpp profiling.cpp reload.cpp
    root.cpp runtime.cpp script_call.cpp script_type.cpp script_types.cpp stand_ins.cpp state.cpp)
target_sources(codicil_embed PRIVATE class_library_folder.cpp pack.cpp reachable_assemblies.cpp)
add_library(codicil::codicil ALIAS codicil_embed)
target_link_libraries(codicil_embed PUBLIC codicil_binding PRIVATE codicil_vm)
if(CODICIL_JIT)
    target_link_libraries(codicil_embed PRIVATE codicil_jit)
endif()
target_compile_definitions(codicil_embed PRIVATE CODICIL_FRAMEWORK_DIR="${CODICIL_FRAMEWORK_DIR}")
target_compile_options(codicil_embed PRIVATE -fno-strict-aliasing)
# Every file includes it, and with it most of the standard library.
target_precompile_headers(codicil_embed PRIVATE state.h)

if(CODICIL_TOOLS)
    add_subdirectory(tools)
endif()
