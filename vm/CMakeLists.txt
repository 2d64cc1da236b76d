set(sources "")
foreach(stage platform metadata types heap ir translate optimize runtime interp corelib)
    file(GLOB stage_sources CONFIGURE_DEPENDS ${stage}/*.cpp)
    list(APPEND sources ${stage_sources})
endforeach()
codicil_library(codicil_vm ${sources})
target_link_libraries(codicil_vm PUBLIC codicil_binding fmt::fmt PRIVATE utf8cpp xxHash::xxhash)
# Script memory is read and written under whatever type the IL names.
target_compile_options(codicil_vm PRIVATE -fno-strict-aliasing -fno-math-errno)

# A handler is a few instructions and a jump; each of these would add to all of them, or turn the jump into a call.
set_source_files_properties(interp/handlers.cpp interp/fused_pairs.cpp interp/fused_sequences.cpp
    PROPERTIES COMPILE_OPTIONS    "-foptimize-sibling-calls;-fno-tree-vectorize;-fno-stack-protector")

# Parsing these would otherwise take most of the time of each small file.
target_precompile_headers(codicil_vm PRIVATE <algorithm> <array> <cmath> <deque> <forward_list> <functional> <map>
    <memory> <memory_resource> <mutex> <optional> <span> <string> <unordered_map> <unordered_set> <vector> <fmt/core.h>)
