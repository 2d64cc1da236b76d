#!/usr/bin/env bash
# Rewrites the interpreter's list of fused instructions from a profile of varied code. Run it after a change to the
# opcodes or to the optimiser. The workloads of the untuned set must never take part.
# usage: choose.sh BUILD_FOLDER [FILE.dll[:ARGUMENT]...]      with further programs, such as those of ./dev ecosystem
set -euo pipefail

root=$(dirname "$0")/../.. build=$1
shift
readonly kFusionCount=1500
ninja -C "$build" codicil_dispatch_profile bench_workloads test_assemblies >&2

programs=("$@" "$build"/tests/programs/programs/release/library_{text,collections,numerics}.dll)
while read -r name size _ set; do
    [[ $set == untuned ]] || programs+=("$build/bench/net/$name.dll:$((size / 10))")
done < <(tail -n +2 "$root/bench/workloads/expected.tsv")
for feature in list dictionary hashset builder string number sort linq iterator await cast vector quaternion matrix; do
    programs+=("$build/bench/library/features.dll:$feature")
done

list=$("$build/codicil_dispatch_profile" "$kFusionCount" "${programs[@]}")
printf '%s\n' "$list" >"$root/vm/interp/fused_sequences.inc"
