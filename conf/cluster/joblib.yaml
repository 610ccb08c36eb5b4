# @package _global_
# A process for each core of this machine. Needs the extra "joblib".
defaults:
  - override /hydra/launcher: joblib
