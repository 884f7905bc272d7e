#!/usr/bin/env bash
# Usage: printers.sh PROGRAM PRINTERS
set -euo pipefail

commands=(-ex "source $2" -ex run -ex 'frame function main')
for value in provisional entity null key captured moved empty orphan; do
    commands+=(-ex "print $value")
done
output=$(gdb -nx -batch "${commands[@]}" "$1" 2>&1)
echo "$output"

diff <(sed -n 's/^\$[0-9]* = //p' <<<"$output") - <<'EXPECTED'
provisional 0
0v2
null
Key{0, 2}
IdSet of 5 = {0v2, 1402v1, 2804v1, 701v1, 2103v1}
IdSet = {0v2, 1000v1}
IdSet of 0
IdSet whose world is gone
EXPECTED
grep -A4 -x 'provisional 0' <<<"$output" | paste -sd'|' |
    grep -qxF 'provisional 0|0v2|null|Key{0, 2}|{0v2, 1402v1, 2804v1, 701v1, 2103v1}'
