#!/usr/bin/env bash
# Checks the messages and the exit codes of the codicil command.
# usage: commands.sh CODICIL ASSEMBLY_FOLDER REFERENCE_ASSEMBLY_FOLDER HELLO_CS
set -uo pipefail

codicil=$1 assemblies=$2 references=$3 hello=$4
program=$assemblies/misbehave/misbehave.dll
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export XDG_CACHE_HOME=$scratch/cache
result=0

# expect EXIT_CODE PATTERN ARGUMENT...: the pattern must match all that is printed.
expect() {
    local code=$1 pattern=$2 output actual=0
    shift 2
    output=$("$codicil" "$@" 2>&1 </dev/null) || actual=$?
    [[ $actual == "$code" && $output =~ ^$pattern$ ]] && return
    printf 'codicil %s\n  should exit with %s and print: %s\n  but exited with %s and printed: %s\n' \
        "$*" "$code" "$pattern" "$actual" "$output"
    result=1
}
line=$'[^\n]*'

expect 0 'a b\|--fuel\|é' run "$program" echo 'a b' --fuel é
expect 7 '' run "$program" return
expect 9 '' run "$program" exit
expect 0 42 run "$program" helper
expect 0 'Hello, Ada!' run "$hello" Ada
expect 0 'int Helper::Twice\(int\).*MulI32Imm s1, s0, 2.*' disasm --no-jit "$assemblies/misbehave/Helper.dll" Twice
expect 64 '.*--fuel.*' run --fuel lots "$program"

expect 70 $'Unhandled exception. System.FormatException: bad move\n   at Misbehave.Fail\\(String reason\\) in [^\n]*.cs:line [0-9]+\n   at Misbehave.Main.*' \
    run "$program" throw
expect 70 'codicil: deadlock.*' run "$program" deadlock
expect 70 "${line}PlatformNotSupportedException: ${line}System.IO.File.*" run --trusted "$program" file
expect 65 "codicil: Misbehave.Main is refused at ${line}System.IO.File::ReadAllText.*" run "$program" file
expect 70 "${line}PlatformNotSupportedException: ${line}System.Threading.Thread.*" run "$program" thread
expect 70 "${line}PlatformNotSupportedException: ${line}Sse.Add.*" run "$program" sse
expect 75 'codicil: out of fuel.*at Misbehave.Main.*' run --fuel 100000 "$program" loop
expect 75 'codicil: timed out.*' run --timeout 0.1 "$program" loop
expect 75 'codicil: timed out.*' run --timeout 0.1 "$program" sleep
expect 75 'codicil: stack overflow.*at Misbehave.Recurse.*' run "$program" recurse
expect 75 'codicil: out of memory.*' run --max-heap 8 "$program" hoard

cd "$scratch" || exit
expect 65 'codicil: cannot read absent.dll: No such file or directory' run absent.dll
expect 65 "${line}absent.cs$line" run absent.cs
printf 'int x = 1;\nx = "text";\n' >wrong.cs
expect 65 "${line}wrong.cs\(2,5\): error CS0029$line" run wrong.cs
cp "$hello" 'Shout é.CS'
expect 0 'Hello, world!' run 'Shout é.CS'
printf 'not an assembly\n' >text.dll
expect 65 "codicil: text.dll is not $line" run text.dll
: >empty.dll
expect 65 "codicil: empty.dll is not $line" run empty.dll
head -c 2000 "$program" >cut.dll
expect 65 "codicil: cut.dll is truncated$line" run cut.dll
expect 65 "codicil: $line is a reference assembly$line" run "$references/System.Linq.dll"
expect 65 "codicil: $line is a library$line" run "$assemblies/misbehave/Helper.dll"
expect 65 "codicil: misbehave has no method Absent" disasm "$program" Absent
expect 65 "codicil: wrong class library: $line" run --class-library "$references" "$program" return

cp "$program" .
expect 65 'codicil: misbehave needs the assembly Helper, which was not found.*' run misbehave.dll helper
cp "$assemblies/old/Helper.dll" .
expect 65 "codicil: misbehave needs ${line}Helper::Twice\(int\).*" run misbehave.dll helper
exit "$result"
