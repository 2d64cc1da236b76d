codicil_library(codicil_tools connection.cpp debug_inspection.cpp debug_server.cpp debug_session.cpp speedscope.cpp)
add_library(codicil::tools ALIAS codicil_tools)
target_link_libraries(codicil_tools PUBLIC codicil_embed PRIVATE codicil_vm nlohmann_json::nlohmann_json)
target_compile_options(codicil_tools PRIVATE -fno-strict-aliasing)
# They wait for a person, and the JSON library takes several times as long to optimise as to parse.
set_source_files_properties(debug_inspection.cpp debug_session.cpp speedscope.cpp PROPERTIES COMPILE_OPTIONS -O0)
