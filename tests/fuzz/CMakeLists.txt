codicil_fuzzer(fuzz_loader fuzz_loader.cpp)
target_link_libraries(fuzz_loader PRIVATE codicil_vm)
target_compile_definitions(fuzz_loader PRIVATE CODICIL_FRAMEWORK_DIR="${CODICIL_FRAMEWORK_DIR}")
