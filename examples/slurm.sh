#!/bin/bash
# Makes a plate or a sequence on a Slurm cluster: an array of tasks, and then the job that joins their parts.
#
# Usage: examples/slurm.sh TASKS COMMAND...
#   SBATCH_GRES=gpu:1 examples/slurm.sh 16 holo-gen mesh statue.obj --size 131072x131072 --pitch 1um -o plate.gds
#
# Run it in a folder that every node sees. It prints the numbers of the two jobs. Running it again makes only
# what is missing. Give your site's partition, time and memory as SBATCH_* variables, or as more lines like these:
#SBATCH --job-name=holo-gen
#SBATCH --open-mode=append
#SBATCH --requeue
set -euo pipefail

case ${1:-} in
task | join)
    flags=(--join) status=0
    [[ $1 == task ]] && flags=(--share auto)
    "${@:2}" "${flags[@]}" || status=$?
    # Slurm requeues a job that loses its node. One whose process was killed gets three more tries.
    if ((status > 128 && ${SLURM_RESTART_COUNT:-0} < 3)); then
        scontrol requeue "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"
    fi
    exit $status
    ;;
[1-9]*)
    tasks=$(sbatch --parsable --array="0-$(($1 - 1))" "$0" task "${@:2}")
    # It runs after a failure too, and then says what is missing.
    join=$(sbatch --parsable --dependency="afterany:${tasks%;*}" --gres=none "$0" join "${@:2}")
    echo "${tasks%;*} ${join%;*}"
    ;;
*)
    echo "usage: $0 TASKS COMMAND..." >&2
    exit 2
    ;;
esac
