#!/usr/bin/env bash
# Usage: polymer.sh PROGRAM MPIRUN. On 1, 2 and 4 ranks, the polymer has the energies that LAMMPS
# (29 Sep 2021) gives from the same first state: see polymer.lmp.
set -euo pipefail
program=$1 mpirun=$2

# The step, and the kinetic, pair and bond energies of a bead.
lammps='0 7.315191177806052 1.240321829849858 22.503072246818046
100 8.883177831837791 4.162292300797501 18.007872031165991'

for ranks in 1 2 4; do
    paste <(echo "$lammps") <("$mpirun" $ranks "$program") | awk '
        { for (i = 1; i <= 4; ++i) { gap = $i - $(i + 4); if (gap < 0) gap = -gap; if (!(gap <= most)) most = gap } }
        END { print "The largest difference is " most + 0; exit !(NR == 2 && most < 1e-9) }'
done
