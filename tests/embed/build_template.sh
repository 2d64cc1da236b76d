#!/usr/bin/env bash
# Does what a modder does with a generated API, and has the game run the result.
# usage: build_template.sh DOTNET API_DLL SOURCE [EMULATOR...] GAME
set -euo pipefail

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp "$(dirname "$2")"/* "$3" "$folder"
grep -q '<summary>Prints a line.</summary>' "$folder/GameApi.xml"

export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false
"$1" build "$folder" --disable-build-servers --source "$folder" --output "$folder/out" -warnaserror
output=$("${@:4}" "$folder/out/Scripts.dll")
[[ $output == *"the tower is at 3"* ]]
