# @package _global_
# A Slurm job array, on nodes that see this folder. Needs the extra "slurm".
defaults:
  - override /hydra/launcher: submitit_slurm
hydra:
  launcher: {cpus_per_task: 2, mem_gb: 4, timeout_min: 240, array_parallelism: 50}
