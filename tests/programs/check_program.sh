#!/usr/bin/env bash
# Runs one assembly on Codicil, and compares its stdout and exit code with those under `dotnet`.
# usage: check_program.sh CODICIL DOTNET ASSEMBLY [OPTION...]
#   --expect-file FILE   expect this output and exit code 0, instead of asking dotnet
#   --expect-line TEXT   likewise
#   --argument TEXT      pass this to the program
#   --max-heap MB        pass this limit to Codicil
#   --policy FILE        likewise
#   --input FILE         the program's stdin
#   --trusted            run the program as trusted
#   --every-mode         besides the defaults, run in each of kOtherModes
#   --ignore-time        drop the " ms=T" that a workload prints
set -euo pipefail

# Interpreted and compiled: with everything optimised at once, and with early optimisation and frequent collections.
readonly kEarly="--hot-calls 2 --hot-turns 2 --young-bytes 16384"
readonly kOtherModes=("--no-jit --hot-calls 0" "--no-jit $kEarly" "--hot-calls 0" "$kEarly --max-registers 2")

codicil=$1 dotnet=$2 assembly=$3
shift 3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

arguments=() options=() ignoreTime=false input=/dev/null modes=("")
while (($#)); do
    case $1 in
    --expect-file) cp "$2" "$scratch/expected" ;;
    --expect-line) printf '%s\n' "$2" >"$scratch/expected" ;;
    --argument) arguments+=("$2") ;;
    --max-heap | --policy) options+=("$1" "$2") ;;
    --input) input=$2 ;;
    --trusted) options+=(--trusted) ;;
    --every-mode) modes+=("${kOtherModes[@]}") ;;
    --ignore-time) ignoreTime=true ;;
    *)
        echo "unknown option $1" >&2
        exit 2
        ;;
    esac
    case $1 in
    --trusted | --every-mode | --ignore-time) shift ;;
    *) shift 2 ;;
    esac
done

expectedCode=0
if [[ ! -f $scratch/expected ]]; then
    ulimit -c 0
    # .NET takes the console's encoding from the locale.
    LC_ALL=C.UTF-8 "$dotnet" "$assembly" "${arguments[@]}" <"$input" >"$scratch/expected" 2>"$scratch/errors" ||
        expectedCode=$?
    # .NET aborts where Codicil has an exit code for each cause.
    if ((expectedCode == 134)); then
        if grep -q '^Unhandled exception' "$scratch/errors"; then expectedCode=70; fi
        if grep -q '^Stack overflow' "$scratch/errors"; then expectedCode=75; fi
    fi
fi

dropTime() { if $ignoreTime; then sed -i -E 's/ ms=[0-9]+\.[0-9]+$//' "$1"; fi; }
dropTime "$scratch/expected"

result=0
for mode in "${modes[@]}"; do
    read -ra tuning <<<"$mode"
    label="codicil${mode:+ $mode}" actualCode=0
    "$codicil" run "${options[@]}" "${tuning[@]}" "$assembly" "${arguments[@]}" <"$input" >"$scratch/actual" ||
        actualCode=$?
    dropTime "$scratch/actual"
    diff --text --unified --label expected --label "$label" "$scratch/expected" "$scratch/actual" || result=1
    if ((actualCode != expectedCode)); then
        echo "$label exited with $actualCode; expected $expectedCode"
        result=1
    fi
done
exit "$result"
