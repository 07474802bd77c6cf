#!/usr/bin/env bash
# sbatch slurm.sh job.yaml [FLAGS]: one job on every GPU of four hosts.
# Submit it from a folder that all the hosts share. If it is preempted or runs out of time, the
# same command resumes.
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=32
#SBATCH --time=04:00:00
#SBATCH --requeue
set -euo pipefail

srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit \
    clweave run "$@" --checkpoint "$1.checkpoint"
