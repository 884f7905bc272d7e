#!/usr/bin/env bash
# Usage: CXX=COMPILER adopt.sh ON|OFF. Takes Weft into a project in each way that the manual gives,
# with its own words. The argument is BUILD_SHARED_LIBS. Nothing is optimised, for speed.
set -euo pipefail
shared=$1
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap '[ $? = 0 ] || tail -n 40 "$work/log" >&3; rm -rf "$work"' EXIT
exec 3>&1 >"$work/log" 2>&1
set -x
cd "$work"
options=(-DBUILD_SHARED_LIBS="$shared" -DCMAKE_BUILD_TYPE=None)

block() { # PAGE LANGUAGE NUMBER
    "$root/tests/docs/snippets.py" block "$root/$1" "$2" "$3"
}

runs() { # WAY PROGRAM
    [ "$("$2")" = "500 died, 500 remain" ]
    if ldd "$2" | grep libweft; then [ "$shared" = ON ]; else [ "$shared" = OFF ]; fi
    echo "$CXX, shared $shared: $1 works." >&3
}

builds_with_cmake() { # WAY BUILD_DIR CMAKE_OPTION...
    cmake -S game -B "$2" "${options[@]}" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:3}"
    cmake --build "$2"
    runs "$1" "$2/game"
}

mkdir game source
block README.md cpp 0 >game/main.cpp
(cd "$root" && git ls-files -z --cached --others --exclude-standard | tar --null -T - -c) | tar -x -C source
(cd source && git init -qb main && git add . && git -c user.name=test -c user.email= commit -qm Copy)

# FetchContent: only the core, with no flag of Weft's on the parent's code but the documented one.
block docs/installing.md cmake 1 >game/CMakeLists.txt
echo 'add_library(bystander OBJECT bystander.cpp)' >>game/CMakeLists.txt
touch game/bystander.cpp
builds_with_cmake FetchContent fetched -DWEFT_REPOSITORY="file://$work/source"
flags_for() { grep "\"command\".*game/$1" fetched/compile_commands.json | grep -oE ' -[^ ]+' | grep -vE ' -[Ico]|-std=' || true; }
[ "$(flags_for main.cpp | grep -v isystem)" = " -ffp-contract=off" ]
[ -z "$(flags_for bystander.cpp)" ]
[ "$(find fetched/_deps/weft-build -name '*.dir' -printf '%f')" = weft.dir ]
[ "$(sed -n 's/^\([A-Za-z0-9_]*\)_DIR:PATH.*/\1/p' fetched/CMakeCache.txt | grep -v FETCHCONTENT)" = TBB ]

cmake -S source -B built "${options[@]}" -DWEFT_BUILD_{TESTS,EXAMPLES,BENCH}=OFF -DWEFT_BUILD_MPI=ON
cmake --build built --target package
cmake --install built --prefix "$work/first"
mv first moved
mv built/*.deb weft.deb
rm -rf source built fetched

block docs/installing.md cmake 0 >game/CMakeLists.txt
builds_with_cmake "find_package of a moved install" found -DCMAKE_PREFIX_PATH="$work/moved"
[ "$(grep -c ^MPI found/CMakeCache.txt)" = 0 ] # A user of the core is spared the search for MPI.
cmake -S "$root/tests/package" -B modules "${options[@]}" -DCMAKE_PREFIX_PATH="$work/moved"
cmake --build modules
"$root/scripts/mpirun-here" 2 modules/modules
"$work/moved/bin/weft-inspect" --json "$root/tests/io/format-3.weft" | grep -c components

export PKG_CONFIG_PATH=$work/moved/lib/pkgconfig
(cd game && block docs/installing.md sh 1 | bash -e)
pkg-config --cflags weft | grep -e -ffp-contract=off
# shellcheck disable=SC2046
OMPI_CXX=$CXX mpicxx -std=c++20 "$root/tests/package/modules.cpp" $(pkg-config --cflags --libs weft-inspector weft-json weft-mpi)
LD_LIBRARY_PATH=$work/moved/lib runs pkg-config game/game
rm -r moved

# Unpacked, not installed: a test should leave the system as it is.
dpkg-deb --field weft.deb Depends | grep libtbb-dev
dpkg-deb --extract weft.deb system
builds_with_cmake "the .deb" packaged -DCMAKE_PREFIX_PATH="$work/system/usr"
