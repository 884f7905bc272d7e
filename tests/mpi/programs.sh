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

# A slab in a long box. Balancing evens out the loads, changes no energy, and resumes exactly.
slab() {
    "$mpirun" "$1" "$bin/weft-melt-mpi" --cells 6 --vacuum 3 --threads 1 "${@:2}" | sed 's/ seconds=[^ ]*//' | tr '\n' ' '
}
lopsided=$(slab 4 --steps 12)
balanced=$(slab 4 --steps 12 --balance 5)
[[ $lopsided == *" loads="[678]??,*,0,* ]]
awk -v other="$lopsided" '{
    split(other, theirs, /[ =]/); split($0, own, /[ =]/); split(own[16], loads, ",")
    for (i = 2; i <= 12; i += 2) { if (own[i] == "" || (own[i] - theirs[i]) ^ 2 > 1e-18) exit 1 }
    for (i = 1; i <= 4; ++i) { if (!(loads[i] >= 206 && loads[i] <= 226)) exit 1 } }' <<<"$balanced"
slab 4 --steps 7 --balance 5 --checkpoint slab
[ "$(slab 4 --steps 12 --balance 5 --resume slab)" = "$balanced" ]
[[ $(slab 2 --steps 12 --balance 5 --resume slab) == *" loads="4??,4??" " ]]

for options in "" "--rewire 0.1 --fatality 0.3"; do
    read -ra arguments <<<"--people 5000 --threads 1 $options"
    alone=$("$bin/weft-contacts" "${arguments[@]}" --csv alone.csv)
    for ranks in 1 2 3 4; do
        [ "$("$mpirun" $ranks "$bin/weft-contacts-mpi" "${arguments[@]}" --csv ranks.csv)" = "$alone" ]
        cmp alone.csv ranks.csv
    done
done

mkdir empty
fails_with "no whole checkpoint" 2 weft-melt-mpi --resume empty
fails_with "on rank 0: .*absent.rle" 2 weft-life-mpi --pattern absent.rle
fails_with "is not a whole number" 2 weft-life-mpi --generations -1
