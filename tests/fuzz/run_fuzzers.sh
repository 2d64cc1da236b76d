#!/usr/bin/env bash
# Runs fuzzers side by side, one to a processor, from the tests' own assemblies. `./dev fuzz` builds what this runs.
# usage: run_fuzzers.sh BUILD_FOLDER SECONDS [NAME...]
set -euo pipefail
folder=$1 seconds=$2
shift 2
(($#)) || set -- loader run pdb stack_layout
for name; do
    [[ -x $folder/fuzz_$name ]] || { echo "fuzz: there is no fuzzer '$name'" >&2 && exit 2; }
done

rm -rf "$folder/seeds"
mkdir -p "$folder/seeds" "$folder/findings"
find "$folder/tests" \( -name '*.dll' -o -name Mod.pdb \) -size -48k -exec cp --backup=numbered {} "$folder/seeds" \;

fuzz() {
    local log=$folder/fuzz_$1.log corpus=$folder/corpus/fuzz_$1 kilobytes
    mkdir -p "$corpus"
    echo "fuzz: $1 runs for $seconds s, and writes $log"
    : >"$log"
    # A small assembly runs a hundred times as fast as a large one, so the first half of the time is theirs alone.
    for kilobytes in 8 48; do
        # With this many features, the entropic schedule would take most of the time. So would a trace of each allocation.
        if ! ASAN_OPTIONS=malloc_context_size=0 UBSAN_OPTIONS=print_stacktrace=1 "$folder/fuzz_$1" \
            -max_total_time=$(((seconds + 1) / 2)) -max_len=$((kilobytes << 10)) -timeout=60 -entropic=0 -mutate_depth=2 \
            -artifact_prefix="$folder/findings/$1-" "$corpus" "$folder/seeds" &>>"$log"; then
            tail -n 60 "$log"
            return 1
        fi
        echo "fuzz: $1, up to $kilobytes KB: $(tail -n 1 "$log")"
    done
}
export -f fuzz
export folder seconds
# shellcheck disable=SC2016 # The inner shell expands it.
printf '%s\n' "$@" | xargs -n 1 -P "$(nproc)" bash -c 'fuzz "$1"' -
