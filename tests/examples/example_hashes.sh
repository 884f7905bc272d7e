#!/usr/bin/env bash
# Usage: example_hashes.sh BIN_DIR. Checks that each run in example_hashes.txt gives its hash.
set -euo pipefail
bin=${1:?Usage: example_hashes.sh BIN_DIR}
runs=$(grep -v '^#' "$(dirname "$0")/example_hashes.txt")

status=0
while read -ra words; do
    expected=${words[0]}
    command=("${words[@]:1}")
    if ! last_line=$("$bin/${command[0]}" "${command[@]:1}" </dev/null | tail -n 1); then
        echo "${command[*]}: failed" >&2
        status=1
    elif [[ $last_line != *" hash=$expected" ]]; then
        echo "${command[*]}: expected hash=$expected, got: $last_line" >&2
        status=1
    fi
done <<<"$runs"
exit "$status"
