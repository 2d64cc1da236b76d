# Runs whole C# programs through the codicil command. A new .cs file in this folder, or a .cs and .expected pair in
# tests/cases, becomes a test with no further step.
set(assemblies "")

# add_program_test(NAME assembly check_program-option...)
function(add_program_test name assembly)
    add_test(NAME ${name}
        COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check_program.sh" "${PROJECT_BINARY_DIR}/codicil" "${CODICIL_DOTNET}"
            "${CMAKE_CURRENT_BINARY_DIR}/${assembly}" ${ARGN})
endfunction()

# Roslyn emits quite different IL with its optimiser off, so a program is tested both ways.
function(add_release_and_debug_tests group source)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "COMPILE;CHECK")
    cmake_path(GET source STEM name)
    codicil_compile_csharp(OUTPUT ${group}/release/${name}.dll SOURCES "${source}" ${arg_COMPILE})
    codicil_compile_csharp(OUTPUT ${group}/debug/${name}.dll SOURCES "${source}" ${arg_COMPILE} DEBUG)
    foreach(mode release debug)
        add_program_test(${group}.${name}.${mode} ${group}/${mode}/${name}.dll ${arg_CHECK})
        list(APPEND assemblies ${group}/${mode}/${name}.dll)
    endforeach()
    return(PROPAGATE assemblies)
endfunction()

file(GLOB programs CONFIGURE_DEPENDS *.cs)
foreach(source IN LISTS programs)
    add_release_and_debug_tests(programs "${source}" COMPILE UNSAFE)
endforeach()

file(GLOB cases CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/cases/*.cs")
foreach(source IN LISTS cases)
    cmake_path(REPLACE_EXTENSION source .expected OUTPUT_VARIABLE expected)
    add_release_and_debug_tests(cases "${source}" CHECK --expect-file "${expected}")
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
    add_program_test(workloads.${name}.small ${assembly} --ignore-time --argument ${small_size})
    if(CMAKE_BUILD_TYPE STREQUAL "Release")
        set(full_size --ignore-time --argument ${size} --expect-line "${name} checksum=${checksum}")
        add_program_test(workloads.${name}.full ${assembly} ${full_size})
        if(name STREQUAL "binarytrees")
            add_program_test(workloads.${name}.full_in_64_mb ${assembly} ${full_size} --max-heap 64)
        endif()
    endif()
endforeach()

add_custom_target(test_assemblies ALL DEPENDS ${assemblies})
