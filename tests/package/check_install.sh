#!/usr/bin/env bash
# Installs a build, moves the installation, and follows docs/getting-started.md with it.
# usage: check_install.sh BUILD_FOLDER DOTNET
set -euo pipefail
build=$1 dotnet=$2
# shellcheck source=tests/package/support.sh
source "$(dirname "$0")/support.sh"
prefix=$scratch/moved project=$scratch/tutorial shipped=$scratch/shipped

quietly cmake --install "$build" --prefix "$scratch/first"
mv "$scratch/first" "$prefix"
checkPrefix "$prefix" "$build"

cp -r "$build/tests/manual/samples/tutorial" "$project"
quietly configure "$project" "$project/build" -DCMAKE_PREFIX_PATH="$prefix"
quietly cmake --build "$project/build"

mkdir "$shipped"
cp -r "$project"/build/{game,class-library,Rules/*.dll} "$shipped"
play() { env -i "$shipped/game" "$shipped/Rules.dll"; }
play | diff "$project/output.txt" - || fail "the tutorial's game does not print what the page says"
rm "$shipped/class-library/System.Linq.dll"
[[ $(play) == *'needs the assembly System.Linq'* ]] || fail "the game did not use the class library beside it"

if configure "$root/tests/package/plugin" "$scratch/plugin" -DCMAKE_PREFIX_PATH="$prefix" &>"$scratch/log" ||
    ! grep -q CODICIL_FOR_SHARED_LIBRARY "$scratch/log"; then
    fail "a shared library should be refused with advice:"$'\n'"$(<"$scratch/log")"
fi

# These reach widely into the class library, its constant data and its resources.
quietly "$prefix/bin/codicil" pack --allow-list --output "$scratch/for mods"
[[ ! -f "$scratch/for mods/System.Net.Mail.dll" ]] || fail "the allow-list should not reach System.Net.Mail"
outcome() { "$1" run --trusted "${@:2}" || echo "exit code $?"; }
for name in collections numerics serializers text; do
    program=$build/tests/programs/programs/release/library_$name.dll
    [[ -f $program ]] || fail "$program has not been built"
    diff --text <(outcome "$build/codicil" "$program") \
        <(outcome "$prefix/bin/codicil" --class-library "$scratch/for mods" "$program") ||
        fail "$program differs on the packed class library"
done
