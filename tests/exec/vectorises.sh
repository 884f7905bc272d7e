#!/usr/bin/env bash
# Usage: vectorises.sh G++ INCLUDE_DIR. Checks in the compiler's report that the row loop is
# vectorised, with no run-time test for aliasing, at -O2 too.
set -euxo pipefail
line=$(grep -n 'The vector loop' "$2/weft/detail/kernel.hpp" | cut -d: -f1)
for flags in '-O2 -DLOOP=1' '-O3 -DLOOP=1' '-O2 -DLOOP=2' '-O3 -DLOOP=2'; do
    # shellcheck disable=SC2086
    report=$("$1" -std=c++20 $flags -ffp-contract=off -fopt-info-vec-optimized -I "$2" \
        -c "$(dirname "$0")/vectorises.cpp" -o /dev/null 2>&1)
    grep "row_loop.hpp:$line:.*loop vectorized" <<<"$report"
    if grep 'versioned' <<<"$report"; then exit 1; fi
done
