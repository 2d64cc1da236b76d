#!/usr/bin/env bash
# Compiles one F# or Visual Basic program with the SDK's own compiler, and embeds greeting.txt. Caches by content.
# usage: compile.sh DOTNET SDK_FOLDER REFERENCE_FOLDER CACHE_FOLDER SOURCE OUTPUT_FOLDER
set -euo pipefail

dotnet=$1 sdk=$2 referenceFolder=$3 cache=$4 source=$5 output=$6
name=$(basename "${source%.*}")
resource=$(dirname "$source")/greeting.txt
entry=$cache/$({ cat "${BASH_SOURCE[0]}" "$source" "$resource" && echo "$sdk $name"; } | sha1sum | cut -d ' ' -f 1)
mkdir -p "$entry/files" "$output"
exec 9>"$entry/lock"
flock 9

if [[ ! -f $entry/complete ]]; then
    export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_TieredPGO=0 DOTNET_gcServer=0
    references=("$referenceFolder"/*.dll)
    stem=$entry/files/$name
    if [[ $source == *.fs ]]; then
        "$dotnet" "$sdk/FSharp/fsc.dll" --nologo --noframework --targetprofile:netcore --optimize+ --tailcalls+ \
            --deterministic+ --nowin32manifest "${references[@]/#/-r:}" "-r:$sdk/FSharp/FSharp.Core.dll" \
            "--resource:$resource" "--out:$stem.dll" "$source"
        cp "$sdk/FSharp/FSharp.Core.dll" "$entry/files"
    else
        "$dotnet" "$sdk/Roslyn/bincore/vbc.dll" -nologo -noconfig -nostdlib -optimize -deterministic -optioninfer+ \
            '-define:_MYTYPE="Empty"' "-vbruntime:$referenceFolder/Microsoft.VisualBasic.Core.dll" \
            "${references[@]/#/-r:}" "-resource:$resource" "-out:$stem.dll" "$source"
    fi
    cat >"$stem.runtimeconfig.json" <<'JSON'
{
  "runtimeOptions": {
    "framework": { "name": "Microsoft.NETCore.App", "version": "10.0.0" },
    "configProperties": { "System.Globalization.Invariant": true }
  }
}
JSON
    touch "$entry/complete"
fi
cp "$entry"/files/* "$output"
