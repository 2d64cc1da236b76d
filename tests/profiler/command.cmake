# Checks what `codicil run --profile` prints and writes. The program loops once for each of its arguments.
cmake_minimum_required(VERSION 3.25)

string(REPEAT "x;" 20000 arguments)
execute_process(COMMAND "${COMMAND}" run --profile profile.json "${PROGRAM}" ${arguments}
    RESULT_VARIABLE code ERROR_VARIABLE table OUTPUT_QUIET)
if(NOT code EQUAL 3 OR NOT table MATCHES "own ms.*Debuggee.Sum\\(Int32 count\\)  Debuggee.cs:[0-9]+")
    message(FATAL_ERROR "exited with ${code}, and printed:\n${table}")
endif()

file(READ profile.json profile)
string(JSON samples LENGTH "${profile}" profiles 0 samples)
string(JSON weights LENGTH "${profile}" profiles 0 weights)
string(JSON outermost GET "${profile}" profiles 0 samples 0 0)
string(JSON name GET "${profile}" shared frames ${outermost} name)
string(JSON unit GET "${profile}" profiles 1 unit)
if(NOT samples EQUAL weights OR NOT unit STREQUAL "bytes" OR NOT name OR NOT profile MATCHES "Debuggee.Sum")
    message(FATAL_ERROR "the profile is malformed:\n${profile}")
endif()

execute_process(COMMAND "${COMMAND}" run --profile absent/profile.json "${PROGRAM}" RESULT_VARIABLE code ERROR_QUIET)
if(NOT code EQUAL 73)
    message(FATAL_ERROR "a profile that cannot be written gave the exit code ${code}")
endif()
