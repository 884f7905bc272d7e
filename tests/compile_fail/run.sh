#!/usr/bin/env bash
# Usage: run.sh COMPILER INCLUDE_DIR CASES [MOST_ERRORS]. The first error for each misuse must be
# Weft's own message, or about a function that Weft has deleted.
set -euo pipefail
cases=$(dirname "$0")/$3
most_errors=${4:-1000}

# The headers take most of each compilation, so they are precompiled.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
grep '^#include' "$cases" >"$work/headers.hpp"
"$1" -std=c++20 -I "$2" -x c++-header "$work/headers.hpp" -o "$work/headers.hpp.gch"
compiler=("$1" -std=c++20 -Werror=unused-result -fsyntax-only -I "$2" -include "$work/headers.hpp" -x c++ -)

compile_with() { # The line of a misuse, or 0 for none.
    awk -v wanted="$1" '!/; \/\/ / || NR == wanted' "$cases" | "${compiler[@]}" 2>&1
}

compile_with 0
if [ "$3" = cases.txt ]; then
    fast_math=("$1" -std=c++20 -E -o /dev/null -ffast-math -I "$2" "$2/weft/world.hpp")
    grep -q 'error.*weft: ' <<<"$("${fast_math[@]}" 2>&1)"
    "${fast_math[@]}" -DWEFT_ALLOW_FAST_MATH -w
fi
count=0
while IFS=: read -r line text; do
    if output=$(compile_with "$line") ||
        [ "$(grep -c ' error: ' <<<"$output")" -gt "$most_errors" ] ||
        ! grep -m 1 'error' <<<"$output" | tr -d '\134' | grep -E 'weft: |deleted .*weft::|deleted member' | grep -qF -- "${text##*; // }"; then
        printf 'Line %s did not get its message:%s\n%s\n' "$line" "$text" "$output"
        exit 1
    fi
    count=$((count + 1))
done < <(grep -n '; // ' "$cases")
echo "$count misuses were refused."
[ "$count" -gt 0 ]
