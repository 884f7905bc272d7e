#!/usr/bin/env bash
# Usage: three_hosts.sh SUITE SCENES. Runs the suite, and kills a rank, on three hosts that talk over
# TCP. They are network namespaces within one of this test's own, so no packet leaves it.
set -euo pipefail
self=$(realpath "$0")
network=10.0.0
hosts=("$network".{1..3})
PATH=$PATH:/usr/sbin:/sbin

case $1 in
--inside) ;;
--launch) # RANKS PROGRAM...
    list=$(IFS=, && echo "${hosts[*]}")
    if [[ $("$MPIEXEC" --version 2>&1) == HYDRA* ]]; then
        UCX_TLS=self,tcp exec "$MPIEXEC" -launcher rsh -launcher-exec "$self" -iface hub -hosts "$list" -n "${@:2}"
    fi
    exec "$MPIEXEC" --allow-run-as-root --bind-to none --host "$list" --mca plm_rsh_agent "$self" \
        --mca plm_rsh_no_tree_spawn 1 --mca pml ob1 --mca btl self,tcp --mca mpi_yield_when_idle 1 \
        --mca btl_tcp_if_include $network.0/24 --mca oob_tcp_if_include $network.0/24 -n "${@:2}"
    ;;
"$network".*) # HOST COMMAND: in the place of rsh.
    exec ip netns exec "$1" unshare --uts sh -c "hostname host${1##*.} && { ${*:2}; }"
    ;;
*)
    if ! unshare --map-root-user --net --mount true; then
        echo "This system does not let a test make namespaces."
        exit 77
    fi
    exec unshare --map-root-user --net --mount "$self" --inside "$@"
    ;;
esac

set -x
mount -t tmpfs none /run
export TMPDIR=/run
ip link set lo up
ip link add hub type bridge
ip address add $network.254/24 dev hub
ip link set hub up
for host in "${hosts[@]}"; do
    ip netns add "$host"
    ip link add "to${host##*.}" type veth peer name eth0 netns "$host"
    ip link set "to${host##*.}" master hub up
    ip -n "$host" address add "$host/24" dev eth0
    ip -n "$host" link set eth0 up
    ip -n "$host" link set lo up
done

[ "$("$self" --launch 3 hostname | sort | xargs)" = "host1 host2 host3" ]
"$self" --launch 3 "$2" --order lex
for host in "${hosts[@]}"; do # The entities did cross the network.
    [ "$(ip netns exec "$host" cat /sys/class/net/eth0/statistics/tx_bytes)" -gt 500000 ]
done
"$(dirname "$self")/killed_rank.sh" "$3" "$self" --launch
