# Finds the newest .NET 10 SDK of a `dotnet` command. Set CODICIL_DOTNET to choose the command. Defines:
#   CODICIL_DOTNET          the `dotnet` executable
#   CODICIL_DOTNET_ROOT     the installation that holds sdk/, packs/ and shared/
#   CODICIL_CSC             Roslyn's csc.dll
#   CODICIL_REFERENCE_DIR   the reference assemblies that scripts are compiled against
#   CODICIL_FRAMEWORK_DIR   the class library that scripts run on
find_program(CODICIL_DOTNET dotnet DOC "The dotnet command of a .NET 10 SDK")

function(_codicil_find_newest result pattern)
    file(GLOB matches "${pattern}")
    list(SORT matches COMPARE NATURAL)
    list(POP_BACK matches newest)
    # In the cache, so that a project which adds Codicil as a subdirectory can compile scripts too.
    set(${result} "${newest}" CACHE INTERNAL "")
endfunction()

foreach(_codicil_result CODICIL_CSC CODICIL_REFERENCE_DIR CODICIL_FRAMEWORK_DIR)
    unset(${_codicil_result} CACHE)
endforeach()

# The command on the PATH may be a link or a wrapper, so ask it where it lives.
execute_process(COMMAND "${CODICIL_DOTNET}" --list-sdks OUTPUT_VARIABLE _codicil_sdks ERROR_QUIET)
if(_codicil_sdks MATCHES "(^|\n)10\\.[^ ]+ \\[([^\n]+)\\]")
    cmake_path(GET CMAKE_MATCH_2 PARENT_PATH CODICIL_DOTNET_ROOT)
    _codicil_find_newest(CODICIL_CSC "${CODICIL_DOTNET_ROOT}/sdk/10.*/Roslyn/bincore/csc.dll")
    _codicil_find_newest(CODICIL_REFERENCE_DIR
        "${CODICIL_DOTNET_ROOT}/packs/Microsoft.NETCore.App.Ref/10.0.*/ref/net10.0")
    _codicil_find_newest(CODICIL_FRAMEWORK_DIR "${CODICIL_DOTNET_ROOT}/shared/Microsoft.NETCore.App/10.0.*")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(DotnetSdk
    REQUIRED_VARS CODICIL_FRAMEWORK_DIR CODICIL_DOTNET CODICIL_CSC CODICIL_REFERENCE_DIR
    REASON_FAILURE_MESSAGE
        "Codicil needs a .NET 10 SDK. Put its dotnet on the PATH, or set CODICIL_DOTNET. Codicil's ./dev installs one.")
