# @package _global_
# The Ray cluster that this machine belongs to. Needs the extra "ray".
defaults:
  - override /hydra/launcher: ray
hydra:
  launcher:
    ray:
      init: {address: auto}
      remote: {num_cpus: 1}
