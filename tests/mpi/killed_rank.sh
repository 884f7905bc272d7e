#!/usr/bin/env bash
# Usage: killed_rank.sh SCENES MPIRUN... A rank is killed in the middle of the second checkpoint. The
# job must end with an error, and the first checkpoint must load, on as many ranks and on fewer.
set -euxo pipefail
scenes=$1
shift
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

if "$@" 3 "$scenes" kill "$work" >"$work/output"; then exit 1; fi
grep -x "saved round 1" "$work/output"
[ ! -e "$work/rank-1-of-3.2.weft" ]
for ranks in 3 2; do
    loaded=$("$@" $ranks "$scenes" load "$work")
    [ "$loaded" = "3000 entities, all of round 1" ]
done
