#!/usr/bin/env bash
# Usage: misuse.sh SCENES MPIRUN. The ends of a Ranks, and MPI's levels of thread support.
set -euxo pipefail
scenes=$1 mpirun=$2

# The ranks' lines may run into each other, since MPICH does not buffer them.
[ "$("$mpirun" 2 "$scenes" finalize | grep -oE 'deleted|earlier' | sort | xargs)" = "deleted deleted earlier earlier" ]
if output=$("$mpirun" 2 "$scenes" single 2>&1); then exit 1; fi
grep MPI_THREAD_FUNNELED <<<"$output"
"$mpirun" 2 "$scenes" thread-serialized
if output=$("$mpirun" 2 "$scenes" thread-funneled 2>&1); then exit 1; fi
grep "destroyed on a thread that may not call MPI" <<<"$output"
