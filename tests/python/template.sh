#!/usr/bin/env bash
# Usage: template.sh BUILD_DIR PYTHON. Does what a student does: installs Weft, copies the template,
# builds it, and runs it. The fit must find the rate that the curve was made from.
set -euxo pipefail
root=$(realpath "$(dirname "$0")/../..")
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

cmake --install "$1" --prefix prefix >/dev/null
cp -r "$root/examples/households" .
cmake -S households -B build -G Ninja -DCMAKE_PREFIX_PATH="$PWD/prefix" -DPython_EXECUTABLE="$2"
cmake --build build

# The installed package has no compiled part, and still opens a file.
PYTHONPATH=prefix/share/weft "$2" -c 'import sys, weft; assert len(weft.load(sys.argv[1])) > 0' "$root/tests/io/format-3.weft"

cp -r "$1/python/weft" build
manual() {
    "$root/tests/docs/snippets.py" block "$root/docs/python.md" "$@"
}
for number in 0 1; do
    [ "$(manual python $number | PYTHONPATH=build "$2" -)" = "$(manual text $number)" ]
done
PYTHONPATH=build MPLBACKEND=Agg "$2" households/fit.py | tee result
awk -F '[= ]' '{ exit !($1 == "true" && $4 > 0.95 * $2 && $4 < 1.05 * $2) }' result
[ -s result ] && [ -s fit.png ]
