# Each stage is the function of that name in gapfit/pipeline/stages.py, and depends on what
# that function imports.
# data/work holds the table's rows. It stays out of DVC's cache, so that no push can send it.
stages:
  download:
    cmd: python src/stage.py download
    params: [data.source, data.test_source, impute.custom, evaluate.baselines]
    deps:
      - src/stage.py
      - src/gapfit/__init__.py
      - src/gapfit/support
      - src/gapfit/tables
      - src/gapfit/datasets
      - src/gapfit/impute/settings.py
      - src/gapfit/logistic/settings.py
      - src/gapfit/inference/settings.py
      - src/gapfit/study/settings.py
      - src/gapfit/pipeline/stages.py
      - src/gapfit/pipeline/params.py
      - src/gapfit/pipeline/project.py
      - src/gapfit/pipeline/dvc/links.py
      - src/gapfit/pipeline/dvc/work.py
    outs:
      - data/work/download: {cache: false}
      - data/links: {cache: false}

  prepare:
    cmd: python src/stage.py prepare
    params: [seed, data, split, ampute, evaluate.by, evaluate.against]
    deps:
      - data/work/download
      - data/links
      - data/links/source  # by name, or DVC would not look into a folder of Parquet parts
      - src/stage.py
      - src/gapfit/__init__.py
      - src/gapfit/support
      - src/gapfit/tables
      - src/gapfit/datasets
      - src/gapfit/impute/settings.py
      - src/gapfit/logistic/settings.py
      - src/gapfit/curves/directions.py
      - src/gapfit/metrics/folds.py
      - src/gapfit/inference/settings.py
      - src/gapfit/study/settings.py
      - src/gapfit/study/forward.py
      - src/gapfit/study/splits.py
      - src/gapfit/study/ampute.py
      - src/gapfit/pipeline/stages.py
      - src/gapfit/pipeline/params.py
      - src/gapfit/pipeline/project.py
      - src/gapfit/pipeline/dvc/links.py
      - src/gapfit/pipeline/dvc/work.py
    outs:
      - data/work/dataset.npz: {cache: false}

  impute:
    cmd: python src/stage.py impute
    params: [seed, impute]
    deps:
      - data/work/dataset.npz
      - data/links
      - src/stage.py
      - src/gapfit/__init__.py
      - src/gapfit/support
      - src/gapfit/tables
      - src/gapfit/datasets/builtin.py
      - src/gapfit/impute
      - src/gapfit/logistic/settings.py
      - src/gapfit/curves/directions.py
      - src/gapfit/metrics/folds.py
      - src/gapfit/inference/settings.py
      - src/gapfit/study/settings.py
      - src/gapfit/study/fitting/fill.py
      - src/gapfit/study/splits.py
      - src/gapfit/study/ampute.py
      - src/gapfit/pipeline/stages.py
      - src/gapfit/pipeline/params.py
      - src/gapfit/pipeline/project.py
      - src/gapfit/pipeline/dvc/links.py
      - src/gapfit/pipeline/dvc/work.py
    outs:
      - data/work/filled: {cache: false}

  train:
    cmd: python src/stage.py train
    params: [seed, impute, train]
    deps:
      - data/work/dataset.npz
      - data/work/filled
      - data/links
      - src/stage.py
      - src/gapfit/__init__.py
      - src/gapfit/support
      - src/gapfit/tables
      - src/gapfit/datasets/builtin.py
      - src/gapfit/impute
      - src/gapfit/logistic
      - src/gapfit/terms
      - src/gapfit/curves
      - src/gapfit/model
      - src/gapfit/metrics/folds.py
      - src/gapfit/inference/settings.py
      - src/gapfit/study/settings.py
      - src/gapfit/study/splits.py
      - src/gapfit/study/ampute.py
      - src/gapfit/study/candidates.py
      - src/gapfit/study/fitting
      - src/gapfit/pipeline/stages.py
      - src/gapfit/pipeline/params.py
      - src/gapfit/pipeline/project.py
      - src/gapfit/pipeline/dvc/links.py
      - src/gapfit/pipeline/dvc/work.py
    outs:
      - data/work/fits.npz: {cache: false}

  evaluate:
    cmd: python src/stage.py evaluate
    params: [seed, data, split, ampute, impute, train, evaluate, inference]
    deps:
      - data/work/dataset.npz
      - data/work/fits.npz
      - data/links
      - src/stage.py
      - src/gapfit/__init__.py
      - src/gapfit/support
      - src/gapfit/tables
      - src/gapfit/datasets/builtin.py
      - src/gapfit/impute
      - src/gapfit/logistic
      - src/gapfit/terms
      - src/gapfit/curves
      - src/gapfit/model
      - src/gapfit/metrics
      - src/gapfit/inference
      - src/gapfit/study
      - src/gapfit/advice
      - src/gapfit/report/outputs.py
      - src/gapfit/pipeline/stages.py
      - src/gapfit/pipeline/params.py
      - src/gapfit/pipeline/project.py
      - src/gapfit/pipeline/dvc/links.py
      - src/gapfit/pipeline/dvc/work.py
      - src/gapfit/pipeline/dvc/facts.py
      - src/gapfit/pipeline/dvc/plots.py
    outs:
      - reports/leaderboard.csv: {cache: false}
      - reports/metrics.json: {cache: false}
      - reports/model
      - reports/odds_ratios.csv
      - reports/subgroups.csv
      - reports/out_of_fold.csv
      - reports/test_predictions.csv
      - reports/plots

  report:
    cmd: python src/stage.py report
    params: [seed, data, split, ampute, impute, train, evaluate, inference]
    deps:
      - data/work/dataset.npz
      - data/work/fits.npz
      - data/links
      - reports/metrics.json
      - reports/model
      - src/stage.py
      - src/gapfit
    outs:
      - data/work/outcome.json: {cache: false}
      - reports/report.html
      - reports/figures

  # A skipped stage logs nothing, so this one always runs. It skips what is logged already.
  track:
    cmd: python src/stage.py track
    always_changed: true
    deps:
      - data/work/outcome.json

metrics:
  - reports/metrics.json

plots:
  - Cost by epoch:
      x: epoch
      y:
        reports/plots/sgd.csv: cost
        reports/plots/bgd.csv: cost
        reports/plots/sag.csv: cost
        reports/plots/newton.csv: cost
  - Confusion matrix:
      template: confusion
      x: predicted
      y:
        reports/plots/confusion.csv: actual
