# Builds the C# side of a game's bindings, and scripts that use it. Each function makes a target NAME, whose property
# CODICIL_ASSEMBLY is the path of NAME.dll, in a folder NAME of the current build folder.

# codicil_generate_api(NAME BINDINGS library ENTRY function)
#
# ENTRY is the `void(codicil::Api&)` in the C++ library BINDINGS; it may have a namespace. The folder gets NAME.dll, its
# XML docs, and a Scripts.csproj: all that a modder needs. A mistake in the bindings fails the build.
function(codicil_generate_api name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "BINDINGS;ENTRY" "")
    if(arg_UNPARSED_ARGUMENTS OR NOT arg_BINDINGS OR NOT arg_ENTRY MATCHES "^(([A-Za-z0-9_:]+)::)?([A-Za-z0-9_]+)$")
        message(FATAL_ERROR "codicil_generate_api needs BINDINGS library and ENTRY function, and got: ${ARGV}")
    endif()
    set(declaration "void ${CMAKE_MATCH_3}(codicil::Api& api);")
    if(CMAKE_MATCH_2)
        set(declaration "namespace ${CMAKE_MATCH_2} { ${declaration} }")
    endif()

    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}")
    configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/generate_api.cpp.in" ${name}_generator.cpp @ONLY)
    configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Scripts.csproj.in" "${folder}/Scripts.csproj" @ONLY)
    add_executable(${name}_generator "${CMAKE_CURRENT_BINARY_DIR}/${name}_generator.cpp")
    target_link_libraries(${name}_generator PRIVATE ${arg_BINDINGS} codicil::binding)

    # Outside the folder, where the project would compile it again.
    set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}.cs")
    add_custom_command(OUTPUT "${source}" COMMAND ${name}_generator "${source}" DEPENDS ${name}_generator VERBATIM)
    codicil_compile_csharp(OUTPUT "${folder}/${name}.dll" SOURCES "${source}" LIBRARY DOCS)
    add_custom_target(${name} ALL DEPENDS "${folder}/${name}.dll")
    set_target_properties(${name} PROPERTIES CODICIL_ASSEMBLY "${folder}/${name}.dll")
endfunction()

# codicil_add_scripts(NAME API api SOURCES sources... [DEBUG])
#
# The folder gets NAME.dll, its portable PDB, and a copy of the API's assembly, where Domain::loadFile finds it.
function(codicil_add_scripts name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "DEBUG" "API" "SOURCES")
    if(arg_UNPARSED_ARGUMENTS OR NOT TARGET "${arg_API}" OR NOT arg_SOURCES)
        message(FATAL_ERROR "codicil_add_scripts needs a generated API and SOURCES, and got: ${ARGV}")
    endif()
    set(options LIBRARY)
    if(arg_DEBUG)
        list(APPEND options DEBUG)
    endif()

    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}")
    get_target_property(api ${arg_API} CODICIL_ASSEMBLY)
    add_custom_command(OUTPUT "${folder}/${arg_API}.dll"
        COMMAND "${CMAKE_COMMAND}" -E copy "${api}" "${folder}/${arg_API}.dll"
        DEPENDS ${arg_API} "${api}"
        VERBATIM)
    codicil_compile_csharp(OUTPUT "${folder}/${name}.dll" SOURCES ${arg_SOURCES} ${options}
        REFERENCES "${folder}/${arg_API}.dll")
    add_custom_target(${name} ALL DEPENDS "${folder}/${name}.dll")
    set_target_properties(${name} PROPERTIES CODICIL_ASSEMBLY "${folder}/${name}.dll")
endfunction()
