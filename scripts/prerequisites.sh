# shellcheck shell=bash
# Installs what ./dev needs and the machine lacks. Nothing here reads stdin or writes stdout: those belong to the
# script that `./dev run` starts.

say() { printf 'dev: %s\n' "$*" >&2; }

fail() {
    say "$@"
    exit 1
}

# needPackages NAME...: installs the missing Debian packages. On other systems, CMake names what is missing.
needPackages() {
    command -v dpkg-query >/dev/null || return 0
    local installed package missing=() asRoot=()
    # dpkg-query fails when it has never heard of one of the names, and still reports the others.
    installed=$(dpkg-query --show --showformat='${Package} ${db:Status-Status}\n' "$@" 2>/dev/null) || true
    for package; do
        [[ $'\n'$installed$'\n' == *$'\n'"$package installed"$'\n'* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "there is no sudo; run this as root first: apt-get install ${missing[*]}"
        asRoot=(sudo)
    fi
    say "installing Debian packages: ${missing[*]}"
    "${asRoot[@]}" apt-get update -qq </dev/null >&2
    "${asRoot[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" </dev/null >&2
}

hasSdk() { [[ $'\n'$("$1" --list-sdks 2>/dev/null) == *$'\n'10.* ]]; }

# needDotnet FOLDER: sets $dotnet to the command of a .NET 10 SDK: the one on the PATH, or else one kept in FOLDER.
needDotnet() {
    local folder=$1
    if dotnet=$(command -v dotnet) && hasSdk "$dotnet"; then return; fi

    dotnet=$folder/lib/dotnet/dotnet
    # The marker is written last, so an interrupted download starts again.
    [[ -f $folder/complete ]] && return
    rm -rf "$folder"
    if command -v micromamba >/dev/null; then
        say "installing conda-forge's .NET 10 SDK in $folder"
        micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge dotnet-sdk=10 \
            </dev/null >&2
    else
        needPackages curl ca-certificates
        say "installing Microsoft's .NET 10 SDK in $folder"
        mkdir -p "$folder"
        curl --fail --silent --show-error --location --output "$folder/install.sh" https://dot.net/v1/dotnet-install.sh ||
            fail "cannot download Microsoft's installer; put a .NET 10 SDK on the PATH instead"
        bash "$folder/install.sh" --channel 10.0 --install-dir "${dotnet%/*}" --no-path </dev/null >&2
    fi
    hasSdk "$dotnet" || fail "the installation left no .NET 10 SDK at $dotnet"
    touch "$folder/complete"
}

# needSysroot FOLDER ARCHITECTURE PACKAGE...: unpacks another architecture's Debian packages into FOLDER, for a cross
# build. apt works on lists of its own there, so the machine's own set of architectures stays as it is.
needSysroot() {
    local folder=$1 architecture=$2
    shift 2
    [[ -f $folder/complete && $(<"$folder/complete") == "$*" ]] && return
    command -v apt-get >/dev/null || fail "a cross build takes its libraries from Debian, and there is no apt-get"
    say "unpacking Debian's $architecture packages in $folder: $*"
    rm -rf "$folder"
    mkdir -p "$folder/apt/lists/partial"
    local package apt=(apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
        -o "Dir::State::Lists=$folder/apt/lists" -o "Dir::Cache=$folder/apt" -o Dir::State::Status=/dev/null
        -o "APT::Sandbox::User=$(id -un)")
    (cd "$folder/apt" && "${apt[@]}" update && "${apt[@]}" download "$@") </dev/null >&2
    for package in "$folder"/apt/*.deb; do dpkg-deb --extract "$package" "$folder"; done
    rm -rf "$folder/apt"
    # The compiler does not search the folder's per-architecture headers, and Lua's own include one of them.
    cp -r "$folder"/usr/include/*-linux-gnu/. "$folder/usr/include"
    # An absolute link, such as libz.so, would lead out of the folder.
    local link
    while IFS= read -r link; do
        ln -sf "$folder$(readlink "$link")" "$link"
    done < <(find "$folder" -lname '/*')
    printf '%s' "$*" >"$folder/complete"
}
