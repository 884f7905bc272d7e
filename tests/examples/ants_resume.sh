#!/usr/bin/env bash
# Usage: ants_resume.sh WEFT_ANTS. A run that is resumed ends as an unbroken one does.
set -euxo pipefail
ants=("$1" --headless)
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

start=(--size 48 --ants 200 --seed 5)
whole=$("${ants[@]}" "${start[@]}" --steps 150 --csv whole.csv --threads 1)
[[ $whole == *" conserved=yes "* && $whole != *" delivered=0 "* ]]
for step in 0 1 70; do
    "${ants[@]}" "${start[@]}" --steps $step --checkpoint state --csv parts.csv --threads 2
    [ "$("${ants[@]}" --resume state --steps 150 --csv parts.csv --threads 3)" = "$whole" ]
    cmp parts.csv whole.csv
done
