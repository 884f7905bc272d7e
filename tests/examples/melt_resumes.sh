#!/usr/bin/env bash
# Usage: melt_resumes.sh WEFT_MELT. A run that is killed and resumed ends as an unbroken one does.
set -euxo pipefail
melt=$1
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

result() {
    "$melt" "$@" | tail -n 1 | sed 's/ seconds=[^ ]*//'
}

# It saves at each step, so the kill is likely to come during a save.
"$melt" --cells 4 --seed 5 --steps 1000000000 --checkpoint state --checkpoint-every 1 --csv broken.csv &
until [ -e state ] && [ "$(wc -l <broken.csv)" -gt 15 ]; do kill -0 $!; done 2>/dev/null
kill -KILL $!
wait $! || true

steps=$(($(wc -l <broken.csv) + 25))
resumed=$(result --resume state --steps $steps --csv broken.csv --threads 3)
[[ $resumed == atoms=256\ * ]]
[ "$resumed" = "$(result --cells 4 --seed 5 --steps $steps --csv whole.csv --threads 1)" ]
cmp broken.csv whole.csv

if "$melt" --resume state --steps 3 2>errors; then exit 1; fi
grep -q 'already at step' errors
