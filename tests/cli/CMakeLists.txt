codicil_compile_csharp(OUTPUT Greeter.dll SOURCES greeter.cs LIBRARY)
add_custom_target(cli_test_assemblies DEPENDS Greeter.dll)

codicil_gtest(cli_tests
    SOURCES script_compiler_test.cpp
    LIBRARIES codicil_script_compiler fmt::fmt)
add_dependencies(cli_tests cli_test_assemblies)
target_compile_definitions(cli_tests PRIVATE
    CODICIL_DOTNET_ROOT="${CODICIL_DOTNET_ROOT}"
    CODICIL_FRAMEWORK_DIR="${CODICIL_FRAMEWORK_DIR}"
    GREETER_ASSEMBLY="${CMAKE_CURRENT_BINARY_DIR}/Greeter.dll")
