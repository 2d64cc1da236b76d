codicil_library(codicil_binding marshal.cpp reflective_call.cpp registry.cpp shape.cpp signature_table.cpp)
target_link_libraries(codicil_binding PUBLIC codicil_stackdata PRIVATE FFI::ffi fmt::fmt utf8cpp xxHash::xxhash)
