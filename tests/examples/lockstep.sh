#!/usr/bin/env bash
# Usage: lockstep.sh WEFT_LOCKSTEP. One hash for any delay and thread count, and a desync is named.
set -euxo pipefail

play() {
    "$program" --headless --units 600 --ticks 100 "$@"
}
hash_of() {
    play "$@" | tail -n 1 | sed -En 's/^ticks=100 rollbacks=[0-9]+ desyncs=0 hash=([0-9a-f]{16})$/\1/p'
}
program=$1

prompt=$(hash_of --delay 0 --threads 1)
[ -n "$prompt" ]
[ "$(hash_of --delay 3 --threads 2)" = "$prompt" ]
[ "$(hash_of --delay 12 --threads 8)" = "$prompt" ]
[ "$(hash_of --delay 0 --seed 2)" != "$prompt" ]
[[ $(play --delay 0) == *" rollbacks=0 "* ]]
[[ $(play --delay 8 --steady) =~ \ rollbacks=1[0-9][0-9]\ desyncs=0\ hash=$prompt ]]
armies=$(dirname "$0")/../../examples/lockstep/armies.json
[ "$(hash_of --delay 0 --armies "$armies")" = "$prompt" ]
other=$(mktemp)
trap 'rm "$other"' EXIT
sed 's/"damage": 12/"damage": 13/' "$armies" >"$other"
stronger=$(hash_of --delay 0 --armies "$other")
[ -n "$stronger" ]
[ "$stronger" != "$prompt" ]
[[ $(play --inject-desync) =~ after\ 30\ ticks:\ health.left\ of\ entity\ .*desyncs=[1-9] ]]
