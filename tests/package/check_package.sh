#!/usr/bin/env bash
# Uses CPack's packages, and the checkout's last commit through FetchContent, as a game would. It builds Codicil twice.
# usage: check_package.sh BUILD_FOLDER DOTNET
set -euo pipefail
build=$1 dotnet=$2
# shellcheck source=tests/package/support.sh
source "$(dirname "$0")/support.sh"

echo "package: the tarball and the .deb"
mkdir "$scratch/unpacked"
tar --extract --strip-components=1 --directory "$scratch/unpacked" --file "$build"/packages/*.tar.gz
checkPrefix "$scratch/unpacked" "$build"
cp -r "$root/examples/embed" "$scratch/embed"
quietly configure "$scratch/embed" "$scratch/embed/build" -DCMAKE_PREFIX_PATH="$scratch/unpacked"
buildAndTest "$scratch/embed/build"
dpkg-deb --extract "$build"/packages/*.deb "$scratch/deb"
[[ $("$scratch/deb/usr/bin/codicil" run "$root/examples/hello.cs") == 'Hello, world!' ]] || fail "the .deb's command fails"

echo "package: FetchContent, for a shared library"
cp -r "$root/examples/embed" "$scratch/fetching"
quietly configure "$scratch/fetching" "$scratch/fetching/build" -DCODICIL_GIT_URL="file://$root" \
    -DCODICIL_FOR_SHARED_LIBRARY=ON -DCODICIL_INSTALL=ON
[[ -d $scratch/fetching/build/_deps/codicil-build/jit ]] || grep -q 'built without its JIT' "$scratch/log" ||
    fail "CMake left out the JIT without a word"
buildAndTest "$scratch/fetching/build"
quietly cmake --install "$scratch/fetching/build" --prefix "$scratch/for shared"
rm -rf "$scratch/fetching"

echo "package: a shared library"
quietly configure "$root/tests/package/plugin" "$scratch/plugin" -DCMAKE_PREFIX_PATH="$scratch/for shared"
buildAndTest "$scratch/plugin"

echo "package: add_subdirectory"
quietly configure "$root/tests/package/plugin" "$scratch/adding" -DCODICIL_SOURCE="$root" -DCODICIL_FOR_SHARED_LIBRARY=ON
[[ ! -d $scratch/adding/codicil/tests ]] || fail "add_subdirectory added Codicil's tests"
buildAndTest "$scratch/adding"
echo "package: all checks passed"
