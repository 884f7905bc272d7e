#!/usr/bin/env bash
# Usage: published_answers.sh MPIRUN BIN_DIR. At full size, each step on 1, 2 and 4 ranks agrees
# with the single-machine program.
set -euxo pipefail
mpirun=$1 bin=$2
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

"$bin/weft-life" --generations 1103 --csv life.csv
"$bin/weft-melt" --steps 100 --csv melt.csv
for ranks in 1 2 4; do
    [[ $("$mpirun" $ranks "$bin/weft-life-mpi" --generations 1103 --csv ranks.csv) == *" population=116" ]]
    cmp life.csv ranks.csv

    [[ $("$mpirun" $ranks "$bin/weft-melt-mpi" --steps 100 --threads 1 --csv ranks.csv) == "atoms=32000 "* ]]
    paste -d, melt.csv ranks.csv | awk -F, '
        NR > 1 { for (i = 1; i <= 4; ++i) { gap = $i - $(i + 4); if (gap < 0) gap = -gap; if (!(gap <= most)) most = gap } }
        END { print "The largest difference is " most + 0; exit !(NR == 102 && most < 1e-9) }'
done
