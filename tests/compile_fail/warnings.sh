#!/usr/bin/env bash
# Usage: warnings.sh COMPILER INCLUDE_DIR. Each marked line, and no other, must get Weft's warning,
# even where Weft's headers count as the system's.
set -euo pipefail
cases=$(dirname "$0")/warnings.txt
output=$("$1" -std=c++20 -fsyntax-only -isystem "$2" -x c++ "$cases" 2>&1)

count=0
while IFS=: read -r line text; do
    if ! grep "warnings.txt:$line:.*warning: .*weft: " <<<"$output" | grep -qF -- "${text##*; // }"; then
        printf 'Line %s did not get its warning:%s\n%s\n' "$line" "$text" "$output"
        exit 1
    fi
    count=$((count + 1))
done < <(grep -n '; // ' "$cases")
echo "$count traps got a warning."
warned_lines=$(grep 'warning: ' <<<"$output" | cut -d: -f1,2 | sort -u | wc -l) # clang warns twice.
[ "$count" -eq "$warned_lines" ] && [ "$count" -gt 0 ]
