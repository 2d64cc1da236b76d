codicil_gtest(binding_test SOURCES binding_test.cpp LIBRARIES codicil_binding)
target_compile_options(binding_test PRIVATE -O0)

add_test(NAME Unbindable.IsRefusedInPlainSentences
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/expect_messages.sh" "${CMAKE_CURRENT_SOURCE_DIR}/unbindable.cpp"
        "${CMAKE_CXX_COMPILER}" "${PROJECT_SOURCE_DIR}")

# Only so that the linter knows its flags.
codicil_library(unbindable EXCLUDE_FROM_ALL unbindable.cpp)
target_link_libraries(unbindable PRIVATE codicil_binding)
