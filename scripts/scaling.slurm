#!/usr/bin/env bash
# Weak and strong scaling on 1, 2, 4, ... of the job's ranks, with a rank for each GPU:
#   sbatch --account=PROJECT --nodes=16 scripts/scaling.slurm [MATRIX] [FLAGS OF bench scaling]
# On processors: BACKEND=cpu sbatch --gres=none --ntasks-per-node=2 --cpus-per-task=64 scripts/scaling.slurm
# Submit it from Linden's folder, or set LINDEN. With MACHINE=jupiter, or a machine file, the predictions for
# the same runs are written too.
#SBATCH --job-name=linden-scaling
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gres=gpu:4
#SBATCH --exclusive
#SBATCH --time=00:30:00
set -euo pipefail

linden=${LINDEN:-build/linden}
name=scaling-${SLURM_JOB_ID:?submit this script with sbatch}
(($# > 0)) || set -- --rows 1e7

ranks=$SLURM_NTASKS
for ((count = 1; count < SLURM_NTASKS; count *= 2)); do ranks+=,$count; done
[[ " $* " == *" --ranks"* ]] || set -- "$@" --ranks "$ranks"

# srun does not inherit --cpus-per-task in every version of Slurm.
srun --distribution=block --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
  "$linden" bench scaling --backend "${BACKEND:-cuda}" --json "$@" >"$name.json"
if [[ -n ${MACHINE:-} ]]; then
  srun --nodes=1 --ntasks=1 "$linden" bench scaling --machine "$MACHINE" --json "$@" >"$name-predicted.json"
fi
