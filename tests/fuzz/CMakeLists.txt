codicil_fuzzer(fuzz_loader fuzz_loader.cpp mutator.cpp)
target_link_libraries(fuzz_loader PRIVATE codicil_vm)
target_compile_definitions(fuzz_loader PRIVATE CODICIL_FRAMEWORK_DIR="${CODICIL_FRAMEWORK_DIR}")

codicil_fuzzer(fuzz_run fuzz_run.cpp mutator.cpp)
target_link_libraries(fuzz_run PRIVATE codicil::codicil codicil_vm)

codicil_fuzzer(fuzz_pdb fuzz_pdb.cpp)
target_link_libraries(fuzz_pdb PRIVATE codicil_vm)
target_compile_definitions(fuzz_pdb PRIVATE ASSEMBLY="${PROJECT_BINARY_DIR}/tests/sandbox/Mod.dll")
add_dependencies(fuzz_pdb sandbox_assemblies)
