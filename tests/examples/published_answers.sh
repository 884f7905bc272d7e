#!/usr/bin/env bash
# Usage: published_answers.sh BIN_DIR. Runs the simulations at full size against known results.
set -euxo pipefail
PATH=$1:$PATH

within() { # LINE KEY VALUE TOLERANCE
    tr ' ' '\n' <<<"$1" | awk -F= -v key="$2" -v value="$3" -v tolerance="$4" \
        '$1 == key { good = $2 >= value - tolerance && $2 <= value + tolerance } END { exit !good }'
}

# The R-pentomino settles at generation 1103, and not before.
within "$(weft-life --generations 1103)" population 116 0
within "$(weft-life --generations 1102)" population 118 0

# The lattice sum, and the state that LAMMPS reaches in its Lennard-Jones benchmark.
melt=$(weft-melt --steps 100)
[[ $melt == *" initial_pair_energy=-6.7733681 "* ]]
within "$melt" temperature 0.7575 0.015
within "$melt" total_energy -4.622 0.003

# The root of z = 1 - exp(-2 z).
within "$(weft-epidemic --people 1000000 --r0 2)" attack_rate 0.796812 0.005

# Bond percolation with 8 contacts and a chance of a quarter has the same root.
contacts=$(weft-contacts --people 200000 --degree 8 --transmission 0.25)
within "$contacts" attack_rate 0.7968 0.01
within "$contacts" links 800000 100
contacts=$(weft-contacts --people 50000 --rewire 0.1 --fatality 0.5)
within "$contacts" deaths 20000 1000

# At the threshold of site percolation, half of all square lattices are crossed.
within "$(weft-forest --size 64 --density 0.592746 --runs 2000)" crossing 0.5 0.04

ants=$(weft-ants --headless)
[[ $ants == *" conserved=yes "* && $ants != *" delivered=0 "* ]]

flock=$(weft-flock --headless --birds 100000 --steps 100)
within "$flock" mean_neighbours 10 2
within "$flock" checked_by_brute_force 500 0

wolves=$(weft-wolves --steps 500)
[[ $wolves == *" balanced=yes "* && $wolves != *" sheep=0 "* && $wolves != *" wolves=0 "* ]]
