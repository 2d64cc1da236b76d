set(sources "")
foreach(stage platform metadata types heap verify ir translate optimize runtime interp corelib debug)
    file(GLOB stage_sources CONFIGURE_DEPENDS ${stage}/*.cpp)
    list(APPEND sources ${stage_sources})
    set_source_files_properties(${stage_sources} PROPERTIES UNITY_GROUP ${stage})
endforeach()
file(READ verify/default_policy.txt default_policy)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS verify/default_policy.txt)
configure_file(verify/default_policy.cpp.in default_policy.cpp @ONLY)
codicil_library(codicil_vm ${sources} "${CMAKE_CURRENT_BINARY_DIR}/default_policy.cpp")
target_link_libraries(codicil_vm PUBLIC codicil_binding fmt::fmt PRIVATE utf8cpp xxHash::xxhash ZLIB::ZLIB)
set_target_properties(codicil_vm PROPERTIES UNITY_BUILD_MODE GROUP)
# Script memory is read and written under whatever type the IL names.
target_compile_options(codicil_vm PRIVATE -fno-strict-aliasing -fno-math-errno)

# A handler is a few instructions and a jump; each of these would add to all of them, or turn the jump into a call.
set_source_files_properties(interp/handlers.cpp interp/fused_pairs.cpp interp/fused_sequences.cpp
    PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS
    "-foptimize-sibling-calls;-fno-tree-vectorize;-fno-stack-protector;-falign-functions=32")

# Parsing these would otherwise take most of the time of each small file.
target_precompile_headers(codicil_vm PRIVATE <algorithm> <array> <cmath> <deque> <forward_list> <functional> <map>
    <memory> <memory_resource> <mutex> <optional> <span> <string> <unordered_map> <unordered_set> <vector> <fmt/core.h>)
