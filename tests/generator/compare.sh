#!/usr/bin/env bash
# Compares generated C# programs on dotnet and on Codicil, in each of kModes.
# usage: compare.sh BUILD_FOLDER DOTNET [FIRST_SEED [COUNT [BATCH_SIZE]]]
# Batches alternate between Release and Debug. They stay in BUILD_FOLDER/generated with dotnet's output, so that a
# second run costs only Codicil's time. A program that differs is saved in BUILD_FOLDER/generated/findings.
set -euo pipefail

if (($# < 2)); then
    echo "usage: $0 BUILD_FOLDER DOTNET [FIRST_SEED [COUNT [BATCH_SIZE]]]" >&2
    exit 2
fi
build=$(readlink -f "$1") dotnet=$2 first=${3:-1} count=${4:-5000} batchSize=${5:-500}
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
readonly kReportsPerRun=5
declare -rA kModes=(
    [unoptimised]="--hot-calls 1000000000 --hot-turns 1000000000"
    [tiered]="--no-jit --hot-calls 4 --hot-turns 10 --young-bytes 65536"
    [optimised]="--no-jit --hot-calls 0"
    [tiered-jit]="--hot-calls 4 --hot-turns 10 --young-bytes 65536"
    [compiled]="--hot-calls 0"
    [starved]="--hot-calls 0 --max-registers 2"
)

sdk=$("$dotnet" --list-sdks | sed -nE 's/^(10\.[^ ]+) \[(.*)\]$/\2\/\1/p' | tail -n 1)
packs=("$sdk"/../../packs/Microsoft.NETCore.App.Ref/10.0.*/ref/net10.0)
work=$build/generated/$({ cat "$here"/*.cs && echo "$sdk"; } | sha1sum | cut -c 1-12)
findings=$build/generated/findings
mkdir -p "$work" "$findings"
export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_TieredPGO=0 DOTNET_gcServer=0
ulimit -c 0

# compile STEM CSC_ARGUMENT...
compile() {
    local stem=$1 name references=()
    shift
    for name in Runtime Runtime.InteropServices Console Collections Linq Memory; do
        references+=("-reference:${packs[-1]}/System.$name.dll")
    done
    echo '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}}' \
        >"$stem.runtimeconfig.json"
    DOTNET_GCgen0size=0x4000000 DOTNET_gcConcurrent=0 "$dotnet" "$sdk/Roslyn/bincore/csc.dll" -nologo -noconfig \
        -warn:0 -parallel- "${references[@]}" "-out:$stem.dll" "$@"
}

# prepare STEM FIRST_SEED COUNT FLAVOUR: writes STEM.dll and STEM.expected.
prepare() {
    local stem=$1 optimize=-optimize+
    [[ -f $stem.expected ]] && return
    [[ $4 == debug ]] && optimize=-optimize-
    "$dotnet" "$work/generator.dll" "$stem.cs" "$2" "$3"
    compile "$stem" "$optimize" "$stem.cs" "$here/Prelude.cs"
    # The oracle does not optimise, which is quicker and leaves less room for its own bugs.
    DOTNET_TC_CallCounting=0 DOTNET_TC_OnStackReplacement_InitialCounter=7fffffff "$dotnet" "$stem.dll" >"$stem.partial"
    mv "$stem.partial" "$stem.expected"
}

# check STEM FLAVOUR MODE: a crash loses the rest of a batch, so the seeds after it run again.
check() {
    local stem=$1 flavour=$2 mode=$3 options seeds=() seed code reports=0 last
    read -ra options <<<"${kModes[$mode]}"
    cp "$stem.expected" "$stem.left"
    while [[ -s $stem.left ]] && ((reports < kReportsPerRun)); do
        code=0
        timeout 600 "$build/codicil" run "${options[@]}" "$stem.dll" "${seeds[@]}" >"$stem.$mode" || code=$?
        last=$(($(wc -l <"$stem.$mode") + 1))
        for seed in $(head -n "$last" "$stem.left" | grep -vxFf "$stem.$mode" | cut -d ' ' -f 1); do
            failed=true
            ((reports++ < kReportsPerRun)) || break
            "$dotnet" "$work/generator.dll" "$findings/$seed.cs" "$seed" 1
            grep -v '^using ' "$here/Prelude.cs" >>"$findings/$seed.cs"
            echo "seed $seed differs ($flavour, $mode); its source is $findings/$seed.cs"
            echo "    $build/codicil run ${options[*]} $stem.dll $seed trace"
        done
        if ((code != 0)); then
            failed=true
            echo "codicil exited with $code ($flavour, $mode) on $stem.dll"
        fi
        sed -i "1,${last}d" "$stem.left"
        mapfile -t seeds < <(cut -d ' ' -f 1 "$stem.left")
    done
}

if [[ ! -f $work/generator.dll ]]; then
    compile "$work/generator" "$here"/{Generator,Shapes,Declarations,Expressions,Statements}.cs
fi

failed=false flavours=(release debug)
for ((offset = 0; offset < count; offset += batchSize)); do
    start=$((first + offset)) size=$((count - offset < batchSize ? count - offset : batchSize))
    flavour=${flavours[offset / batchSize % 2]}
    stem=$work/seeds_${start}_${size}_$flavour
    prepare "$stem" "$start" "$size" "$flavour"
    for mode in "${!kModes[@]}"; do check "$stem" "$flavour" "$mode"; done
    echo "compared seeds $start to $((start + size - 1)) ($flavour)"
done
if $failed; then exit 1; fi
echo "$count programs agree"
