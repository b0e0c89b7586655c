#!/usr/bin/env bash
# Starts a Slurm cluster of two nodes on this machine, as this user, and makes a plate and a sequence on it.
# One task is killed on the way. The results must be those of one process, byte for byte.
#
# Usage: tests/cluster.sh HOLO_GEN
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
program=$(realpath "$1")
folder=$(mktemp -d)
cd "$folder"
export PATH=$PATH:/usr/sbin SLURM_CONF=$folder/slurm.conf HOLO_GEN_DEVICE=cpu

fail() {
    echo "$1" >&2
    tail -n 20 ./*.log ./*.out >&2
    exit 1
}

# Runs a command until it succeeds.
await() {
    local end=$((SECONDS + 240))
    until "$@"; do
        ((SECONDS < end)) || fail "still waiting for: $*"
        sleep 0.1
    done
}

stop() {
    scancel --me 2>/dev/null || true
    # shellcheck disable=SC2046
    kill $(jobs -p) 2>/dev/null || true
    wait
    rm -rf "$folder"
}

start_cluster() {
    local ports
    read -ra ports < <(python3 -c '
import socket
free = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
print(*(it.getsockname()[1] for it in free))')
    mkdir state a b
    cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=localhost
SlurmctldPort=${ports[0]}
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$folder/munge.socket,cred_expire=5
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/%n
SlurmctldPidFile=$folder/controller.pid
SlurmdPidFile=$folder/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=a NodeHostname=localhost Port=${ports[1]} CPUs=1
NodeName=b NodeHostname=localhost Port=${ports[2]} CPUs=1
PartitionName=all Nodes=a,b Default=YES
END
    mungekey --create --keyfile="$folder/munge.key"
    munged --foreground --force --socket="$folder/munge.socket" --key-file="$folder/munge.key" \
        --pid-file="$folder/munge.pid" --seed-file="$folder/munge.seed" 2>munge.log &
    await test -S munge.socket
    slurmctld -D >controller.log 2>&1 &
    slurmd -D -N a >a.log 2>&1 &
    slurmd -D -N b >b.log 2>&1 &
    await is_idle
}

is_idle() { [[ $(sinfo -ho '%D %t' 2>/dev/null) == "2 idle" && -z $(squeue -h) ]]; }

# Whether the second of two tasks has finished a tile: its own are the odd ones.
has_begun() { compgen -G 'plate.tif.parts/*/*[13579].levels' >/dev/null; }

test_array() {
    local job=("$program" points "$root/data/knot.ply" --size 17000x1500 --pitch 1um --memory 64MiB
        --encoding threshold --reference-point "0,2mm,-100mm")
    local tasks processes tiles
    read -r tasks _ < <("$root/examples/slurm.sh" 2 "${job[@]}" -o plate.tif)
    await has_begun
    processes=$(scontrol listpids "$(squeue -hj "${tasks}_1" -o %A)" "$(squeue -hj "${tasks}_1" -o %N)" 2>&1 ||
        true)
    pkill -KILL -x holo-gen -P "$(awk 'NR > 1 { print $1 }' <<<"$processes" | paste -sd,)" ||
        fail "the task was not there to be killed: $processes"
    await is_idle

    tiles=$("${job[@]}" -o alone.tif --json --quiet | grep -oP '"tiles":\K\d+(?=[,}])' | tail -n 1)
    cmp plate.tif alone.tif || fail "the plate differs"
    [[ ! -e plate.tif.parts ]] || fail "its parts are left"
    grep -qE "task 0/2 made $(((tiles + 1) / 2)) tiles and kept 0" "slurm-${tasks}_0.out" ||
        fail "the first task did not make its half"
    [[ $(<"slurm-${tasks}_1.out") =~ task\ 1/2\ made\ ([0-9]+)\ tiles?\ and\ kept\ ([1-9][0-9]*) ]] ||
        fail "the killed task kept nothing"
    ((BASH_REMATCH[1] + BASH_REMATCH[2] == tiles / 2)) || fail "the killed task did not make its half"
    echo "a plate of $tiles tiles is the same after a kill, with ${BASH_REMATCH[2]} kept from before it"
}

test_step() {
    local job=("$program" points "$root/data/knot.ply" --size 96x64 --frames 5 --quiet) frame
    srun --nodes 2 "${job[@]}" -o turn.png --share auto || fail "srun failed"
    "${job[@]}" -o turn.png --join
    "${job[@]}" -o alone.png
    for frame in 000 001 002 003 004; do
        cmp "turn_$frame.png" "alone_$frame.png" || fail "frame $frame differs"
    done
    echo "a sequence from srun on two nodes is the same"
}

trap stop EXIT
start_cluster
test_array
test_step
