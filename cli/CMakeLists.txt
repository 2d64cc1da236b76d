codicil_library(codicil_script_compiler script_compiler.cpp)
target_link_libraries(codicil_script_compiler PRIVATE fmt::fmt xxHash::xxhash)
target_compile_definitions(codicil_script_compiler PRIVATE CODICIL_DOTNET_ROOT="${CODICIL_DOTNET_ROOT}")

codicil_executable(codicil_cli main.cpp commands.cpp)
set_target_properties(codicil_cli PROPERTIES OUTPUT_NAME codicil)
add_executable(codicil::cli ALIAS codicil_cli)
target_compile_definitions(codicil_cli PRIVATE CODICIL_VERSION="${PROJECT_VERSION}")
target_link_libraries(codicil_cli PRIVATE codicil::codicil codicil_script_compiler CLI11::CLI11 fmt::fmt)
