#!/usr/bin/env bash
# Usage: programs.sh MPIRUN BIN_DIR. Resuming, thread counts and errors in the MPI examples.
set -euxo pipefail
mpirun=$1 bin=$2
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

melt() {
    "$mpirun" "$1" "$bin/weft-melt-mpi" --cells 4 "${@:2}" | sed 's/ seconds=[^ ]*//'
}

fails_with() { # MESSAGE RANKS PROGRAM ARGUMENT...
    if "$mpirun" "$2" "$bin/$3" "${@:4}" 2>errors; then exit 1; fi
    [ "$(grep -c -- "$1" errors)" = 1 ]
}

melt 3 --steps 15 --threads 1 --checkpoint state
resumed=$(melt 3 --steps 30 --threads 2 --resume state)
[[ $resumed == "atoms=256 steps=30 "* ]]
[ "$resumed" = "$(melt 3 --steps 30 --threads 1)" ]

for ranks in 2 4; do # Sums can then differ in their last bits.
    melt $ranks --steps 30 --resume state | awk -v same="$resumed" '{
        split(same, fields, /[ =]/); split($0, own, /[ =]/)
        for (i = 2; i <= 12; i += 2) { if (own[i] == "" || (own[i] - fields[i]) ^ 2 > 1e-18) exit 1 } }'
done

mkdir empty
fails_with "no whole checkpoint" 2 weft-melt-mpi --resume empty
fails_with "on rank 0: .*absent.rle" 2 weft-life-mpi --pattern absent.rle
fails_with "is not a whole number" 2 weft-life-mpi --generations -1
