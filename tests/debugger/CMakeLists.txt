codicil_compile_csharp(OUTPUT Debuggee.dll SOURCES Debuggee.cs DEBUG)

# The same program, optimised, as if on another machine, and with its PDB inside it. codicil_compile_csharp would
# look for one beside it.
set(references System.Runtime System.Collections System.Console)
list(TRANSFORM references REPLACE ".+" "-reference:${CODICIL_REFERENCE_DIR}/\\0.dll")
add_custom_command(OUTPUT embedded/Debuggee.dll
    COMMAND "${CMAKE_COMMAND}" -E make_directory embedded
    COMMAND "${CMAKE_COMMAND}" -E env DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 "${CODICIL_DOTNET}" "${CODICIL_CSC}"
        -nologo -noconfig -deterministic -optimize -debug:embedded -nowarn:169,414,649 -out:embedded/Debuggee.dll
        "-pathmap:${CMAKE_CURRENT_SOURCE_DIR}=/compiled/elsewhere" ${references} "${CMAKE_CURRENT_SOURCE_DIR}/Debuggee.cs"
    DEPENDS Debuggee.cs
    VERBATIM)
add_custom_target(debugger_assemblies DEPENDS Debuggee.dll embedded/Debuggee.dll)

codicil_gtest(debugger_test SOURCES pdb_test.cpp LIBRARIES codicil::codicil LABELS debugger)
target_compile_definitions(debugger_test PRIVATE BUILDS="${CMAKE_CURRENT_BINARY_DIR}"
    SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/Debuggee.cs" COMMAND="${PROJECT_BINARY_DIR}/codicil")
target_compile_options(debugger_test PRIVATE -O0)
add_dependencies(debugger_test debugger_assemblies)
if(CODICIL_TOOLS)
    target_sources(debugger_test PRIVATE protocol_test.cpp)
    target_link_libraries(debugger_test PRIVATE codicil::tools nlohmann_json::nlohmann_json)
    add_dependencies(debugger_test codicil_cli)
endif()
