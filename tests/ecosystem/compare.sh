#!/usr/bin/env bash
# Restores well-known libraries from NuGet, and compares a program that uses them on dotnet and on Codicil.
# usage: compare.sh BUILD_FOLDER DOTNET
set -euo pipefail

if (($# != 2)); then
    echo "usage: $0 BUILD_FOLDER DOTNET" >&2
    exit 2
fi
build=$(readlink -f "$1") dotnet=$2
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
work=$build/ecosystem

DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 "$dotnet" build "$here/ecosystem.csproj" --configuration Release \
    --artifacts-path "$work" --disable-build-servers --verbosity quiet "-p:RestorePackagesPath=$work/packages"

result=0
for library in Lua Physics Yaml Markdown; do
    # Jitter2 and Markdig use unsafe code.
    options=()
    if [[ $library == Physics || $library == Markdown ]]; then options=(--trusted); fi
    if "$here/../programs/check_program.sh" "$build/codicil" "$dotnet" "$work/bin/ecosystem/release/ecosystem.dll" \
        --every-mode --argument "$library" "${options[@]}"; then
        echo "$library matches"
    else
        echo "$library differs"
        result=1
    fi
done
exit "$result"
