#!/usr/bin/env bash
# Usage: command_lines.sh BIN_DIR. Checks what all the simulations promise, on small runs.
# shellcheck disable=SC2016 # In a pattern of Life, $ ends a row.
set -euxo pipefail
PATH=$1:$PATH
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

hash_of() {
    "$@" | tail -n 1 | sed -En 's/^([a-z0-9_]+=[^ ]+ )+hash=([0-9a-f]{16})$/\2/p'
}

fails_with() {
    if "${@:2}" 2>errors; then exit 1; fi
    grep -qF -- "$1" errors
}

check() { # LINES_OF_CSV COMMAND...
    local serial
    serial=$(hash_of "${@:2}" --threads 1 --csv serial.csv)
    [ -n "$serial" ]
    [ "$(hash_of "${@:2}" --threads 2)" = "$serial" ]
    [ "$(hash_of "${@:2}" --threads 8 --csv parallel.csv)" = "$serial" ]
    cmp serial.csv parallel.csv
    [ "$(wc -l <serial.csv)" -ge "$1" ]
    [ "$2" = weft-life ] || [ "$(hash_of "${@:2}" --seed 2)" != "$serial" ]
    fails_with none/a.csv "${@:2}" --csv none/a.csv
}

check 202 weft-life --generations 200
check 24 weft-melt --cells 5 --steps 22
check 10 weft-epidemic --people 20000
check 10 weft-contacts --people 20000 --rewire 0.05 --fatality 0.1
check 32 weft-wolves --size 60 --steps 30
check 21 weft-flock --headless --birds 500 --steps 20
check 42 weft-ants --headless --size 32 --ants 100 --steps 40
check 4 weft-forest --size 20 --runs 20 --density 0.5:0.7:0.1

weft-forest --size 5 --runs 2 --density 0:1:1 >ends
grep -q 'density=0 crossing=0.0000 ' ends
grep -q 'density=1 crossing=1.0000 burnt=1.0000 ' ends
for density in 1.5 nan '' 0.5:0.6 0.6:0.5:0.1 0.5:0.6:0 0.5: 0,5; do
    fails_with "'$density'" weft-forest --density "$density"
done

printf 'x = 3, y = 3\r\nbo$2bo$3o!\r\n' >glider.rle
weft-life --pattern glider.rle --generations 400 | grep -q ' population=5 '
printf '#C\nbo$2q!' >bad.rle
fails_with 'bad.rle, line 2' weft-life --pattern bad.rle
fails_with 'none.rle' weft-life --pattern none.rle
fails_with "'99'" weft-epidemic --people 99
