# Tests of IL that other compilers and other people wrote. All of it comes with the SDK. Part of tests/programs.
cmake_path(GET CODICIL_CSC PARENT_PATH roslyn_dir)
cmake_path(SET sdk_dir NORMALIZE "${roslyn_dir}/../..")
set(language_dir "${CMAKE_CURRENT_BINARY_DIR}/languages")

foreach(program IN ITEMS fsharp.fs visual_basic.vb)
    cmake_path(GET program STEM name)
    add_custom_command(
        OUTPUT "${language_dir}/${name}.dll"
        COMMAND "${CMAKE_CURRENT_LIST_DIR}/compile.sh" "${CODICIL_DOTNET}" "${sdk_dir}" "${CODICIL_REFERENCE_DIR}"
            "${CODICIL_CSHARP_CACHE_DIR}" "${CMAKE_CURRENT_LIST_DIR}/${program}" "${language_dir}"
        DEPENDS "${CMAKE_CURRENT_LIST_DIR}/${program}" "${CMAKE_CURRENT_LIST_DIR}/compile.sh"
            "${CMAKE_CURRENT_LIST_DIR}/greeting.txt"
        COMMENT "Compiling ${program}"
        VERBATIM)
    list(APPEND assemblies "${language_dir}/${name}.dll")
    add_program_test(languages.${name} languages/${name}.dll --every-mode)
endforeach()

configure_file("${sdk_dir}/Newtonsoft.Json.dll" "${language_dir}/release/Newtonsoft.Json.dll" COPYONLY)
add_source_tests(languages "${CMAKE_CURRENT_LIST_DIR}/newtonsoft.cs" RELEASE_ONLY
    COMPILE SOURCES "${harness}" REFERENCES "${sdk_dir}/Newtonsoft.Json.dll"
    CHECK --policy "${CMAKE_CURRENT_LIST_DIR}/newtonsoft.policy")
