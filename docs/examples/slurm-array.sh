#!/usr/bin/env bash
#SBATCH --job-name=assay
#SBATCH --array=1-4
#SBATCH --time=01:00:00
#SBATCH --output=assay-%A_%a.log
#
#   sbatch [--array=1-N] [--cpus-per-task=C] slurm-array.sh --backend plugin:libmine.so --cases 2000
#
# Each task runs one shard of `assay check ARGS`, and the first one also queues the merge, which starts when all have
# ended. Submit it from a folder that the nodes share. The report is OUT/report, and the merge job has its exit status.
#
#   ASSAY     the command (default: assay)
#   OUT       default: assay-JOBID
#   BASELINE  an earlier report; the merge job then fails only on a regression against it
set -euo pipefail
assay=${ASSAY:-assay}

if [[ ${1:-} == --merge ]]; then
  out=$2
  status=0
  "$assay" report merge "$out"/shard-* --out "$out/report" || status=$?
  if ((status <= 1)) && [[ -n ${BASELINE:-} ]]; then
    exec "$assay" report diff "$BASELINE" "$out/report"
  fi
  exit "$status"
fi

out=${OUT:-assay-${SLURM_ARRAY_JOB_ID:?submit this script with sbatch}}
shard=$(((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN) / ${SLURM_ARRAY_TASK_STEP:-1} + 1))

# afterany, so that the merge names a shard that was killed, and is not left waiting for it.
if ((shard == 1 && ${SLURM_RESTART_COUNT:-0} == 0)); then
  sbatch --job-name=assay-merge --array=0 --dependency="afterany:$SLURM_ARRAY_JOB_ID" \
    --partition="$SLURM_JOB_PARTITION" ${SLURM_JOB_ACCOUNT:+--account="$SLURM_JOB_ACCOUNT"} \
    --output="assay-${SLURM_ARRAY_JOB_ID}_merge.log" "$0" --merge "$out"
fi

# A task that was requeued goes on where it stopped. Findings are the merge's to judge, so status 1 is no failure here.
"$assay" check "$@" --shard "$shard/$SLURM_ARRAY_TASK_COUNT" --jobs "${SLURM_CPUS_PER_TASK:-1}" \
  --out "$out/shard-$shard" --resume || (($? == 1))
