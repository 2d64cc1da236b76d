#!/usr/bin/env bash
# Runs one assembly on Codicil, and compares its stdout and exit code with those under `dotnet`.
# usage: check_program.sh CODICIL DOTNET ASSEMBLY [OPTION...]
#   --expect-file FILE   expect this output and exit code 0, instead of asking dotnet
#   --expect-line TEXT   likewise
#   --argument TEXT      pass this to the program
#   --max-heap MB        pass this limit to Codicil
#   --ignore-time        drop the " ms=T" that a workload prints
set -euo pipefail

codicil=$1 dotnet=$2 assembly=$3
shift 3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

arguments=() limits=() ignoreTime=false
while (($#)); do
    case $1 in
    --expect-file) cp "$2" "$scratch/expected" ;;
    --expect-line) printf '%s\n' "$2" >"$scratch/expected" ;;
    --argument) arguments+=("$2") ;;
    --max-heap) limits=(--max-heap "$2") ;;
    --ignore-time)
        ignoreTime=true
        shift
        continue
        ;;
    *)
        echo "unknown option $1" >&2
        exit 2
        ;;
    esac
    shift 2
done

expectedCode=0
if [[ ! -f $scratch/expected ]]; then
    ulimit -c 0
    # .NET takes the console's encoding from the locale.
    LC_ALL=C.UTF-8 "$dotnet" "$assembly" "${arguments[@]}" </dev/null >"$scratch/expected" 2>"$scratch/errors" ||
        expectedCode=$?
    # .NET aborts where Codicil has an exit code for each cause.
    if ((expectedCode == 134)); then
        if grep -q '^Unhandled exception' "$scratch/errors"; then expectedCode=70; fi
        if grep -q '^Stack overflow' "$scratch/errors"; then expectedCode=75; fi
    fi
fi

actualCode=0
"$codicil" run --no-jit "${limits[@]}" "$assembly" "${arguments[@]}" </dev/null >"$scratch/actual" || actualCode=$?

if $ignoreTime; then sed -i -E 's/ ms=[0-9]+\.[0-9]+$//' "$scratch/expected" "$scratch/actual"; fi
result=0
diff --text --unified --label expected --label codicil "$scratch/expected" "$scratch/actual" || result=1
if ((actualCode != expectedCode)); then
    echo "codicil exited with $actualCode; expected $expectedCode"
    result=1
fi
exit "$result"
