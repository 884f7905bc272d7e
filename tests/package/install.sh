#!/usr/bin/env bash
# Usage: install.sh BUILD_DIR [CMAKE_OPTION...]. Installs Weft, and runs the README's program on it.
set -euxo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

cmake --install "$1" --prefix "$work/prefix"
cmake -S "$here" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/prefix" \
    -DREADME="$here/../../README.md" "${@:2}"
cmake --build "$work/build"
[ "$("$work/build/consumer")" = "500 died, 500 remain" ]
"$work/build/io_consumer"
