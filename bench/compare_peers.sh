#!/usr/bin/env bash
# Times the workloads on Codicil and its peers, and prints a Markdown table. `./dev bench` builds what this runs.
# usage: compare_peers.sh BUILD_FOLDER DOTNET [--runs N] [WORKLOAD...]
set -euo pipefail
export LC_ALL=C

here=$(dirname "$0") build=$1 dotnet=$2 runs=5
shift 2
readonly kInterpreters=("codicil --no-jit" "mono --interpreter" "luajit -joff")
readonly kCompilers=(codicil mono luajit "dotnet, not tiered")

fail() {
    echo "bench: $*" >&2
    exit 1
}

declare -A sizes checksums sets
known=()
while read -r name size checksum set; do
    known+=("$name")
    sizes[$name]=$size
    checksums[$name]=$checksum
    sets[$name]=$set
done < <(tail -n +2 "$here/workloads/expected.tsv")

workloads=()
while (($#)); do
    if [[ $1 == --runs ]]; then
        runs=${2:-}
        [[ $runs =~ ^[1-9][0-9]*$ ]] || fail "--runs takes a positive number"
        shift
    else
        [[ -n $1 && -n ${sizes[$1]:-} ]] || fail "there is no workload '$1'; choose from: ${known[*]}"
        workloads+=("$1")
    fi
    shift
done
((${#workloads[@]})) || workloads=("${known[@]}")

# runWorkload RUNTIME NAME
runWorkload() {
    local size=${sizes[$2]} command
    read -ra command <<<"$1"
    case $1 in
    codicil*) "$build/codicil" run "${command[@]:1}" "$build/bench/net/$2.dll" "$size" ;;
    mono*) "${command[@]}" "$build/bench/mono/$2.dll" "$size" ;;
    luajit*) "${command[@]}" "$here/workloads/$2.lua" "$size" ;;
    dotnet*) DOTNET_TieredCompilation=0 "$dotnet" "$build/bench/net/$2.dll" "$size" ;;
    esac
}

# A machine's speed drifts, so the runtimes take turns and a workload's runs are spread over the whole measurement.
samples=
for ((run = 1; run <= runs; run++)); do
    echo "bench: run $run of $runs" >&2
    for name in "${workloads[@]}"; do
        for runtime in "${kInterpreters[@]}" "${kCompilers[@]}"; do
            output=$(runWorkload "$runtime" "$name") || fail "$name ended with exit code $? on $runtime"
            [[ $output =~ ^"$name checksum=${checksums[$name]} ms="([0-9.]+)$ ]] ||
                fail "$name on $runtime should give checksum=${checksums[$name]}, but printed: $output"
            samples+=$name$'\t'$runtime$'\t'${BASH_REMATCH[1]}$'\t'${sets[$name]}$'\n'
        done
    done
done

# tabulate BASELINES RUNTIME...
tabulate() {
    local baselines=$1
    shift
    printf '\n'
    grep -F -f <(printf '\t%s\t\n' "$@") <<<"$samples" | awk -v baselines="$baselines" -f "$here/tabulate.awk"
}

printf 'Milliseconds after a warm-up, start-up excluded; best of %d; lower is faster.\n' "$runs"
tabulate 'luajit -joff,mono --interpreter' "${kInterpreters[@]}"
tabulate luajit,mono "${kCompilers[@]}"
