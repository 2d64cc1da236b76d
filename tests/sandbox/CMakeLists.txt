codicil_compile_csharp(OUTPUT Assembler.dll SOURCES Assembler.cs)
foreach(table rules large)
    add_custom_command(OUTPUT ${table}.stamp
        COMMAND "${CODICIL_DOTNET}" Assembler.dll "${CMAKE_CURRENT_SOURCE_DIR}/${table}.cases" ${table}
        COMMAND "${CMAKE_COMMAND}" -E touch ${table}.stamp
        DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/Assembler.dll" ${table}.cases
        COMMENT "Assembling ${table}.cases"
        VERBATIM)
endforeach()
codicil_compile_csharp(OUTPUT Helper.dll SOURCES Helper.cs LIBRARY UNSAFE)
codicil_compile_csharp(OUTPUT Mod.dll SOURCES Budgets.cs Policy.cs LIBRARY UNSAFE REFERENCES Helper.dll)
codicil_compile_csharp(OUTPUT System.Linq.dll SOURCES Helper.cs LIBRARY UNSAFE)
codicil_compile_csharp(OUTPUT constrained/Helper.dll SOURCES Helper.cs DEFINES CONSTRAINED LIBRARY UNSAFE)
add_custom_target(sandbox_assemblies DEPENDS rules.stamp large.stamp Mod.dll System.Linq.dll constrained/Helper.dll)

codicil_gtest(sandbox_test SOURCES budget_test.cpp cases_test.cpp many_domains_test.cpp policy_test.cpp
    LIBRARIES codicil::codicil LABELS sandbox)
# A program of its own, as it replaces operator new.
codicil_gtest(allocation_test SOURCES allocation_test.cpp LIBRARIES codicil::codicil LABELS sandbox)
foreach(target sandbox_test allocation_test)
    add_dependencies(${target} sandbox_assemblies)
    target_compile_definitions(${target} PRIVATE
        ASSEMBLY_DIR="${CMAKE_CURRENT_BINARY_DIR}" CASES_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
    # They take several times as long to optimise as to run.
    target_compile_options(${target} PRIVATE -O0)
endforeach()
target_precompile_headers(sandbox_test PRIVATE mod.h)
# In the checked build they would take too long for CI.
if(NOT CODICIL_CHECKED)
    add_tier_tests(sandbox_test)
endif()
