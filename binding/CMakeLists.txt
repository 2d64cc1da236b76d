codicil_library(codicil_binding api.cpp call_plan.cpp catalog.cpp converted_call.cpp csharp_source.cpp marshal.cpp
    object_table.cpp prototype.cpp reflective_call.cpp registry.cpp shape.cpp signature_table.cpp transfer.cpp
    type_layout.cpp type_names.cpp type_walk.cpp validation.cpp)
add_library(codicil::binding ALIAS codicil_binding)
target_link_libraries(codicil_binding PUBLIC codicil_stackdata PRIVATE FFI::ffi fmt::fmt utf8cpp xxHash::xxhash)
target_precompile_headers(codicil_binding PRIVATE <algorithm> <deque> <functional> <map> <memory> <mutex> <optional>
    <set> <span> <string> <unordered_map> <unordered_set> <variant> <vector> <fmt/core.h>)

add_subdirectory(lua)
