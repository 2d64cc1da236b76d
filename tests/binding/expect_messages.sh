#!/usr/bin/env bash
# Passes if the compiler refuses each mistake in SOURCE with Codicil's own sentence.
# usage: expect_messages.sh SOURCE COMPILER ROOT
set -euo pipefail

errors=$("$2" -std=c++20 -fsyntax-only -DMISTAKES "-I$3/stackdata/include" "-I$3/binding/include" "$1" 2>&1 |
    grep 'error:' || true)
for sentence in "Codicil cannot pass this type" "by value only if it is trivially copyable" \
    "binds only a free or static function" "A value struct must be trivially copyable" "must own its value"; do
    [[ $errors == *"$sentence"* ]] || {
        printf 'no error says "%s":\n%s\n' "$sentence" "$errors"
        exit 1
    }
done
