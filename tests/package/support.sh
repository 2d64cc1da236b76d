# shellcheck shell=bash
# What the package's checks share. They work in a scratch folder with a space in its path, outside the checkout.
root=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(mktemp -d -t 'codicil package XXXXXX')
trap 'rm -rf "$scratch"' EXIT
export XDG_CACHE_HOME=$scratch/cache

fail() {
    echo "package: $*" >&2
    exit 1
}

# quietly COMMAND...: shows the output only of a failure. It stays in $scratch/log.
quietly() { "$@" >"$scratch/log" 2>&1 || fail "$* printed:"$'\n'"$(<"$scratch/log")"; }

# configure SOURCE BUILD OPTION...: the caller sets $dotnet.
configure() { cmake -G Ninja -S "$1" -B "$2" -DCODICIL_DOTNET="${dotnet:?}" "${@:3}"; }

# buildAndTest BUILD: the project must have just its own one test.
buildAndTest() {
    quietly cmake --build "$1"
    quietly ctest --test-dir "$1" --output-on-failure
    grep -q '0 tests failed out of 1$' "$scratch/log" || fail "$1 should have one test:"$'\n'"$(<"$scratch/log")"
}

# checkPrefix PREFIX BUILD: an installation names neither the checkout nor the BUILD that it came from.
checkPrefix() {
    if grep -rlF -e "$root" -e "$2" "$1"/lib*/ --include='*.cmake'; then fail "those name the checkout"; fi
    grep -q 'MIT License' "$1/share/codicil/class-library/LICENSE.txt" || fail "there is no licence of .NET"
}
