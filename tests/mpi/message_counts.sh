#!/usr/bin/env bash
# Usage: message_counts.sh SCENES MPIRUN. Counts the messages that the busiest rank sends for one
# call, with Open MPI's monitor, which also sees those within its collectives.
set -euo pipefail
scenes=$1 mpirun=$2
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
export OMPI_MCA_pml=ob1,monitoring OMPI_MCA_pml_monitoring_enable=2 OMPI_MCA_pml_monitoring_enable_output=3

sent() { # RANKS CALL TIMES [ARGUMENT...]: prints all messages, and those outside collectives.
    OMPI_MCA_pml_monitoring_filename=$work/$1-$2-$3 "$mpirun" "$1" "$scenes" "${@:2}" >"$work/output"
    awk '$1 == "E" || $1 == "I" { all[$2] += $6; if ($1 == "E") own[$2] += $6 }
        END { for (rank in all) { if (all[rank] > a) a = all[rank]; if (own[rank] > o) o = own[rank] }
              print a + 0, o + 0 }' "$work/$1-$2-$3".*.prof
}

declare -A all own
for ranks in 4 16; do
    read -r idle _ < <(sent $ranks gather 0)
    for call in gather count ghosts; do
        read -r total direct < <(sent $ranks $call 4)
        all[$call$ranks]=$(((total - idle) / 4)) own[$call$ranks]=$((direct / 4))
        echo "$call on $ranks ranks: ${all[$call$ranks]} messages, ${own[$call$ranks]} of them outside collectives"
    done
done
for call in gather count ghosts; do # The logarithm doubles.
    [ "${all[${call}4]}" -gt 0 ]
    [ "${all[${call}16]}" -le $((2 * ${all[${call}4]})) ]
done
[ "${own[ghosts4]}" -gt 0 ]
[ "${own[ghosts16]}" = "${own[ghosts4]}" ]

# A migration and a refresh, with a chain of links on each rank of which some lead to the next.
declare -A bytes
for ranks in 4 16; do
    for crossing in 0 10; do
        read -r idle idle_direct < <(sent $ranks chains 0 1000 $crossing)
        read -r total direct < <(sent $ranks chains 4 1000 $crossing)
        key=$ranks,$crossing
        all[$key]=$(((total - idle) / 4)) own[$key]=$(((direct - idle_direct) / 4)) bytes[$key]=$(<"$work/output")
        echo "$crossing crossing links on $ranks ranks: ${all[$key]} messages, ${own[$key]} of them outside collectives, ${bytes[$key]} bytes"
    done
done
[ "${own[4,10]}" -gt 0 ]
[ "${own[16,10]}" = "${own[4,10]}" ]
[ "${all[16,10]}" -le $((2 * ${all[4,10]})) ]
[ "${bytes[16,10]}" = "${bytes[4,10]}" ]
[ "$("$mpirun" 4 "$scenes" chains 4 10000 10)" = "${bytes[4,10]}" ]
[ "$("$mpirun" 4 "$scenes" chains 4 1000 100)" -gt $((5 * ${bytes[4,10]})) ]

# Links that do not cross cost what a world with no relation does.
read -r idle _ < <(sent 4 stay 0)
read -r total _ < <(sent 4 stay 4)
[ "${all[4,0]}" = $(((total - idle) / 4)) ]
[ "${bytes[4,0]} ${bytes[16,0]}" = "0 0" ]
