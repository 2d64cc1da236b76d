codicil_library(test_game game.cpp)
target_link_libraries(test_game PUBLIC codicil::binding)
codicil_generate_api(TestApi BINDINGS test_game ENTRY game::describe)
codicil_add_scripts(TestScripts API TestApi SOURCES Calls.cs Check.cs Objects.cs Scripts.cs)

codicil_gtest(embed_test SOURCES calls_test.cpp objects_test.cpp scripts_test.cpp LIBRARIES test_game codicil::codicil
    LABELS bindings stack-layout)
add_tier_tests(embed_test)
target_compile_definitions(embed_test PRIVATE SCRIPTS="$<TARGET_PROPERTY:TestScripts,CODICIL_ASSEMBLY>"
    OLD_API="${CMAKE_CURRENT_BINARY_DIR}/old/TestApi.dll")
codicil_compile_csharp(OUTPUT old/TestApi.dll SOURCES OldApi.cs LIBRARY)
target_sources(embed_test PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/old/TestApi.dll")
target_precompile_headers(embed_test PRIVATE world.h)
add_dependencies(embed_test TestScripts)
# They take several times as long to optimise as to run.
target_compile_options(test_game PRIVATE -O0)
target_compile_options(embed_test PRIVATE -O0)

# Once is enough for these. The linter's configuration needs the flags of their files.
if(CMAKE_BUILD_TYPE STREQUAL "Release" OR CODICIL_FUZZ)
    add_test(NAME api.dotnet_build COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/build_template.sh" "${CODICIL_DOTNET}"
        "$<TARGET_PROPERTY:GameApi,CODICIL_ASSEMBLY>" "${PROJECT_SOURCE_DIR}/examples/embed/Turret.cs"
        ${CMAKE_CROSSCOMPILING_EMULATOR} "$<TARGET_FILE:embed_example>")

    codicil_gtest(thousand_test SOURCES thousand_test.cpp LIBRARIES codicil::binding LABELS bindings)
    target_compile_options(thousand_test PRIVATE -O0)
    if(CODICIL_JIT)
        target_link_libraries(thousand_test PRIVATE codicil_jit)
    endif()
endif()
