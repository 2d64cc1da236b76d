codicil_gtest(binding_test SOURCES binding_test.cpp LIBRARIES codicil_binding utf8cpp)

# Hosts may be built without exceptions and RTTI, so the public headers must be too.
codicil_library(binding_public_headers public_headers.cpp)
target_link_libraries(binding_public_headers PRIVATE codicil_binding)
target_compile_options(binding_public_headers PRIVATE -fno-exceptions -fno-rtti)

# Passes if the compiler refuses to bind `function`, and says `message`.
function(expect_unbindable name function message)
    add_test(NAME Unbindable.${name}
        COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only "-DBOUND_FUNCTION=${function}"
            "-I${PROJECT_SOURCE_DIR}/stackdata/include" "-I${PROJECT_SOURCE_DIR}/binding/include"
            "${CMAKE_CURRENT_SOURCE_DIR}/public_headers.cpp")
    set_tests_properties(Unbindable.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${message}")
endfunction()

expect_unbindable(Pointer takesPointer "Codicil cannot pass this type")
expect_unbindable(ViewResult returnsView "cannot return std::string_view")
expect_unbindable(Method Entity::update "only a free or static function")
