# Declares C++ targets, so that all of them share one set of flags.
include(GoogleTest)

set(CMAKE_CXX_EXTENSIONS OFF)

if(CODICIL_FOR_SHARED_LIBRARY)
    set(CMAKE_POSITION_INDEPENDENT_CODE ON)
    # Else each call between two of our functions would go through the dynamic linker's tables.
    set(CMAKE_CXX_VISIBILITY_PRESET hidden)
endif()
if(CODICIL_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
endif()
if(CODICIL_FUZZ)
    # Tracing comparisons takes a third of the time, and mutators that know the format gain little from it.
    add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp)
    add_custom_target(fuzzers)
endif()

function(_codicil_apply_settings target)
    target_compile_features(${target} PUBLIC cxx_std_20)
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
    if(IS_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/include")
        target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
    endif()
    # A game's compiler may have warnings that ours lack, and they must not stop its build.
    target_compile_options(${target} PRIVATE -Wall -Wextra $<$<BOOL:${Codicil_IS_TOP_LEVEL}>:-Werror>)
    # A contracted multiply-add rounds once where .NET rounds twice.
    target_compile_options(${target} PRIVATE -ffp-contract=off)
    target_compile_definitions(${target} PRIVATE
        CODICIL_CHECKED=$<BOOL:${CODICIL_CHECKED}>
        CODICIL_JIT=$<BOOL:${CODICIL_JIT}>)
endfunction()

# codicil_library(NAME sources...): a static library. The calling folder's include/, if any, is its public face.
function(codicil_library name)
    add_library(${name} STATIC ${ARGN})
    _codicil_apply_settings(${name})
endfunction()

# codicil_executable(NAME sources...): a program at the top of the build folder.
function(codicil_executable name)
    add_executable(${name} ${ARGN})
    _codicil_apply_settings(${name})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endfunction()

# codicil_gtest(NAME SOURCES sources... [LIBRARIES targets...] [LABELS labels...]): a GoogleTest program, whose cases
# become CTest tests. With LABELS it is one test, so that its cases share their set-up.
function(codicil_gtest name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;LABELS")
    add_executable(${name} ${arg_SOURCES})
    _codicil_apply_settings(${name})
    target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gtest_main)
    if(arg_LABELS)
        add_test(NAME ${name} COMMAND ${name})
        set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}")
    else()
        gtest_discover_tests(${name} DISCOVERY_TIMEOUT 60)
    endif()
endfunction()

# codicil_fuzzer(fuzz_NAME sources...): a libFuzzer program, where `./dev fuzz` looks for it.
function(codicil_fuzzer name)
    codicil_executable(${name} ${ARGN})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name})
endfunction()
