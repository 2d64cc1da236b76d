codicil_compile_csharp(OUTPUT Library.dll SOURCES library.cs LIBRARY)
codicil_compile_csharp(OUTPUT World.dll SOURCES world.cs LIBRARY REFERENCES Library.dll)
add_custom_target(vm_test_assemblies DEPENDS World.dll)

codicil_gtest(vm_tests SOURCES domain_test.cpp seams_test.cpp LIBRARIES codicil::codicil codicil_vm)
add_dependencies(vm_tests vm_test_assemblies)
target_compile_definitions(vm_tests PRIVATE
    CODICIL_FRAMEWORK_DIR="${CODICIL_FRAMEWORK_DIR}"
    ASSEMBLY_DIR="${CMAKE_CURRENT_BINARY_DIR}"
    UNSUPPORTED_LIST="${CMAKE_CURRENT_SOURCE_DIR}/unsupported_seams.txt")
