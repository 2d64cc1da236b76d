# Compiles C# with the SDK's Roslyn alone: no MSBuild, no NuGet and no compiler server.
set(CODICIL_CSHARP_CACHE_DIR "${PROJECT_BINARY_DIR}/csharp-cache" CACHE PATH
    "Where compiled C# is kept by content. Build folders may share one.")

# codicil_compile_csharp(OUTPUT x.dll SOURCES sources... [LIBRARY] [DEBUG] [UNSAFE] [DOCS]
#                        [DEFINES symbols...] [REFERENCES assemblies...] [CLASS_LIBRARY folder])
#
# A custom command that writes x.dll, x.pdb and, for a program, the x.runtimeconfig.json that `dotnet x.dll` needs.
# It runs when a target of the same folder depends on x.dll. Relative OUTPUT and REFERENCES are in the current build
# folder. DEBUG turns Roslyn's optimiser off. DOCS also writes x.xml. CLASS_LIBRARY
# replaces the .NET 10 reference assemblies.
function(codicil_compile_csharp)
    cmake_parse_arguments(PARSE_ARGV 0 arg "LIBRARY;DEBUG;UNSAFE;DOCS" "OUTPUT;CLASS_LIBRARY"
        "SOURCES;DEFINES;REFERENCES")
    if(arg_UNPARSED_ARGUMENTS OR NOT arg_OUTPUT OR NOT arg_SOURCES)
        message(FATAL_ERROR "codicil_compile_csharp needs OUTPUT and SOURCES, and got: ${ARGV}")
    endif()
    if(NOT CODICIL_CSC)
        message(FATAL_ERROR "Compiling C# needs a .NET 10 SDK. Put its dotnet on the PATH, or set CODICIL_DOTNET.")
    endif()
    if(NOT arg_CLASS_LIBRARY)
        set(arg_CLASS_LIBRARY "${CODICIL_REFERENCE_DIR}")
    endif()

    cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
    cmake_path(REMOVE_EXTENSION arg_OUTPUT LAST_ONLY OUTPUT_VARIABLE stem)
    set(sources "")
    foreach(source IN LISTS arg_SOURCES)
        cmake_path(ABSOLUTE_PATH source NORMALIZE)
        list(APPEND sources "${source}")
    endforeach()
    set(references "")
    foreach(reference IN LISTS arg_REFERENCES)
        cmake_path(ABSOLUTE_PATH reference BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
        list(APPEND references "${reference}")
    endforeach()

    # The warnings are about unused fields, which tests declare to control layout.
    set(options -nologo -noconfig -deterministic -debug:portable -langversion:latest -nowarn:169,414,649)
    set(byproducts "${stem}.pdb")
    if(arg_LIBRARY)
        list(APPEND options -target:library)
    else()
        list(APPEND byproducts "${stem}.runtimeconfig.json")
    endif()
    if(arg_DEBUG)
        list(APPEND options -define:DEBUG)
    else()
        list(APPEND options -optimize)
    endif()
    foreach(symbol IN LISTS arg_DEFINES)
        list(APPEND options -define:${symbol})
    endforeach()
    if(arg_UNSAFE)
        list(APPEND options -unsafe)
    endif()

    if(arg_DOCS)
        cmake_path(GET stem FILENAME name)
        list(APPEND options "-doc:${name}.xml")
        list(APPEND byproducts "${stem}.xml")
    endif()

    set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/compile_csharp.cmake")
    cmake_path(RELATIVE_PATH arg_OUTPUT BASE_DIRECTORY "${PROJECT_BINARY_DIR}" OUTPUT_VARIABLE shown)
    add_custom_command(
        OUTPUT "${arg_OUTPUT}"
        BYPRODUCTS ${byproducts}
        COMMAND "${CMAKE_COMMAND}" "-DDOTNET=${CODICIL_DOTNET}" "-DCSC=${CODICIL_CSC}"
            "-DCLASS_LIBRARY=${arg_CLASS_LIBRARY}" "-DCACHE_DIR=${CODICIL_CSHARP_CACHE_DIR}" "-DOPTIONS=${options}"
            "-DSOURCES=${sources}" "-DREFERENCES=${references}" "-DOUTPUT=${arg_OUTPUT}" -P "${script}"
        DEPENDS ${sources} ${references} "${script}"
        COMMENT "Compiling C# ${shown}"
        VERBATIM)
endfunction()

include("${CMAKE_CURRENT_LIST_DIR}/CodicilApi.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/CodicilPack.cmake")
