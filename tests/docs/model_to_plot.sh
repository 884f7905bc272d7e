#!/usr/bin/env bash
# Usage: model_to_plot.sh PYTHON BIN_DIR. Runs the code of docs/models.md.
set -euxo pipefail
root=$(realpath "$(dirname "$0")/../..")
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT
export MPLBACKEND=Agg MPLCONFIGDIR=$PWD PYTHONPATH=$root/python PYTHONDONTWRITEBYTECODE=1

"$2/weft-test-percolation"
"$root/tests/docs/snippets.py" block "$root/docs/models.md" python 0 | "$1" - >thresholds
grep -qE '^size=48 threshold=0\.(58|59|60)' thresholds
[ -s percolation.png ]

carried=$("$2/weft-ants" --headless --steps 300 --checkpoint ants.weft | grep -o 'carried=[1-9][0-9]*')
"$root/tests/docs/snippets.py" block "$root/docs/models.md" python 1 | "$1" - >summary
grep -q "^carried: ${carried#*=} " summary
