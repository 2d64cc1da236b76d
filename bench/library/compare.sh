#!/usr/bin/env bash
# Measures library features, collector pauses and start-up beside the peers. `./dev bench` builds what this runs.
# usage: compare.sh BUILD_FOLDER DOTNET
set -euo pipefail
export LC_ALL=C

here=$(dirname "$0") build=$1 dotnet=$2
assemblies=$build/bench/library
codicil=("$build/codicil" run --no-jit)

printf '\nLibrary features, in nanoseconds an operation.\n\n'
{
    "${codicil[@]}" "$assemblies/features.dll" | sed 's/\t\(.*\)/\tcodicil --no-jit\t\1\tfeatures/'
    "$build/codicil" run "$assemblies/features.dll" | sed 's/\t\(.*\)/\tcodicil\t\1\tfeatures/'
    "$dotnet" "$assemblies/features.dll" | sed 's/\t\(.*\)/\tdotnet\t\1\tfeatures/'
} | awk -v baselines=dotnet -f "$here/../tabulate.awk"

printf '\nFrames that each allocate 1 MB, of which a tenth survives.\n\n'
# frames LABEL COMMAND...: the runs follow one another, since a virtual machine hands idle memory back to its host, and
# the first touch of such a page takes many times as long.
frames() { printf '%-30s %s\n' "$1:" "$(for _ in 1 2 3 4 5; do "${@:2}"; done | awk -f "$here/frames.awk")"; }
for megabytes in 50 500; do
    frames "$megabytes MB live, codicil --no-jit" "${codicil[@]}" "$assemblies/frames.dll" "$megabytes"
    frames "$megabytes MB live, codicil" "$build/codicil" run "$assemblies/frames.dll" "$megabytes"
    frames "$megabytes MB live, luajit -joff" luajit -joff "$here/frames.lua" "$megabytes"
done

# startUp LABEL COMMAND...
startUp() {
    local label=$1 seconds kilobytes
    shift
    seconds=$(hyperfine --shell=none --warmup 3 --runs 30 --style none --export-csv /dev/stdout "${*@Q}" |
        awk -F, 'END { print $(NF - 4) }')
    kilobytes=$(command time --format %M "$@" 2>&1 >/dev/null)
    printf '%-17s median %.1f ms, peak resident %.1f MB\n' "$label:" "${seconds}e3" "$((kilobytes * 1000 / 1024))e-3"
}

printf '\nA process that prints an interpolated string.\n\n'
startUp "codicil --no-jit" "${codicil[@]}" "$assemblies/greeting.dll"
startUp codicil "$build/codicil" run "$assemblies/greeting.dll"
startUp dotnet "$dotnet" "$assemblies/greeting.dll"
