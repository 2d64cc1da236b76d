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

codicil_compile_csharp(OUTPUT misbehave/Helper.dll SOURCES scripts/helper.cs LIBRARY)
codicil_compile_csharp(OUTPUT old/Helper.dll SOURCES scripts/old_helper.cs LIBRARY)
codicil_compile_csharp(OUTPUT misbehave/misbehave.dll SOURCES scripts/misbehave.cs REFERENCES misbehave/Helper.dll)
add_custom_target(cli_test_programs ALL DEPENDS misbehave/misbehave.dll old/Helper.dll)
add_test(NAME cli.commands
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/commands.sh" "${PROJECT_BINARY_DIR}/codicil" "${CMAKE_CURRENT_BINARY_DIR}"
        "${CODICIL_REFERENCE_DIR}" "${PROJECT_SOURCE_DIR}/examples/hello.cs")
