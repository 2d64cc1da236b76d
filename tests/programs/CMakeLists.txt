# Runs whole C# programs through the codicil command. A new .cs file in this folder, or a .cs and .expected pair in
# tests/cases, becomes a test with no further step. NAME.input, if there is one, is the stdin of NAME.cs.
set(assemblies "")

# add_program_test(NAME assembly check_program-option...)
function(add_program_test name assembly)
    add_test(NAME ${name}
        COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check_program.sh" "${PROJECT_BINARY_DIR}/codicil" "${CODICIL_DOTNET}"
            "${CMAKE_CURRENT_BINARY_DIR}/${assembly}" ${ARGN})
endfunction()

# add_source_tests(group source [RELEASE_ONLY] [COMPILE codicil_compile_csharp-option...] [CHECK check_program-option...])
# Roslyn emits quite different IL with its optimiser off, so a program is tested both ways.
function(add_source_tests group source)
    cmake_parse_arguments(PARSE_ARGV 2 arg "RELEASE_ONLY" "" "COMPILE;CHECK")
    cmake_path(GET source STEM name)
    set(modes release)
    codicil_compile_csharp(OUTPUT ${group}/release/${name}.dll SOURCES "${source}" ${arg_COMPILE})
    if(NOT arg_RELEASE_ONLY)
        list(APPEND modes debug)
        codicil_compile_csharp(OUTPUT ${group}/debug/${name}.dll SOURCES "${source}" ${arg_COMPILE} DEBUG)
    endif()
    foreach(mode IN LISTS modes)
        add_program_test(${group}.${name}.${mode} ${group}/${mode}/${name}.dll --every-mode ${arg_CHECK})
        list(APPEND assemblies ${group}/${mode}/${name}.dll)
    endforeach()
    return(PROPAGATE assemblies)
endfunction()

set(harness "${CMAKE_CURRENT_SOURCE_DIR}/support/Harness.cs")
file(GLOB programs CONFIGURE_DEPENDS *.cs)
foreach(source IN LISTS programs)
    set(options COMPILE UNSAFE SOURCES "${harness}" CHECK)
    file(STRINGS "${source}" needs_trust REGEX "^// Runs as trusted")
    if(needs_trust)
        list(APPEND options --trusted)
    endif()
    cmake_path(REPLACE_EXTENSION source .input OUTPUT_VARIABLE input)
    if(EXISTS "${input}")
        list(APPEND options --input "${input}")
    endif()
    # These spend their time in the class library, whose IL is the same either way.
    if(source MATCHES "/library_[^/]+$")
        list(APPEND options RELEASE_ONLY)
    endif()
    add_source_tests(programs "${source}" ${options})
endforeach()

include(../languages/languages.cmake)

add_test(NAME generator.small_batch
    COMMAND "${PROJECT_SOURCE_DIR}/tests/generator/compare.sh" "${PROJECT_BINARY_DIR}" "${CODICIL_DOTNET}" 1 40 20)

file(GLOB cases CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/cases/*.cs")
foreach(source IN LISTS cases)
    cmake_path(REPLACE_EXTENSION source .expected OUTPUT_VARIABLE expected)
    add_source_tests(cases "${source}" CHECK --expect-file "${expected}")
endforeach()

set(workload_dir "${PROJECT_SOURCE_DIR}/bench/workloads")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${workload_dir}/expected.tsv")
file(STRINGS "${workload_dir}/expected.tsv" rows)
list(POP_FRONT rows)
foreach(row IN LISTS rows)
    string(REPLACE "\t" ";" row "${row}")
    list(POP_FRONT row name size checksum)
    set(assembly workloads/${name}.dll)
    codicil_compile_csharp(OUTPUT ${assembly} SOURCES "${workload_dir}/${name}.cs")
    list(APPEND assemblies ${assembly})

    math(EXPR small_size "${size} / 20")
    add_program_test(workloads.${name}.small ${assembly} --every-mode --ignore-time --argument ${small_size})
    if(CMAKE_BUILD_TYPE STREQUAL "Release")
        set(full_size --ignore-time --argument ${size} --expect-line "${name} checksum=${checksum}")
        add_program_test(workloads.${name}.full ${assembly} ${full_size})
        if(name STREQUAL "binarytrees")
            add_program_test(workloads.${name}.full_in_64_mb ${assembly} ${full_size} --max-heap 64)
        endif()
    endif()
endforeach()

add_custom_target(test_assemblies ALL DEPENDS ${assemblies})
