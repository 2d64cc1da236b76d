codicil_compile_csharp(OUTPUT Rules.dll SOURCES Rules.cs LIBRARY)
codicil_executable(embed_example main.cpp "${CMAKE_CURRENT_BINARY_DIR}/Rules.dll")
target_link_libraries(embed_example PRIVATE codicil::codicil)

add_test(NAME examples.embed COMMAND embed_example "${CMAKE_CURRENT_BINARY_DIR}/Rules.dll")
set_tests_properties(examples.embed PROPERTIES
    PASS_REGULAR_EXPRESSION "^out of fuel[^\n]*\na spoon is no weapon\nan axe deals 14\n$")
