# Hydra's own settings. The study's values are in params.yaml, and presets change them.
defaults:
  - _self_
  - experiment: null
  - sweep: null
  - cluster: null
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

# With DVC's hydra.enabled, `dvc exp run` would replace params.yaml with this file. This stops it.
dvc_guard: ${oc.env:'gapfit keeps its values in params.yaml, so run `dvc config hydra.enabled false`'}

hydra:
  output_subdir: null  # MLflow and the leaderboard record each job's settings
  sweep:
    dir: .  # results travel back to --out, so a job needs no folder
    subdir: .
  sweeper:
    max_batch_size: 200  # jobs handed to a launcher at once
