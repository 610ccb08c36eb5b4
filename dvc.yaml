# Each stage is the function of that name in gapfit/pipeline/stages.py.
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
      - src/gapfit/impute
      - src/gapfit/logistic
      - src/gapfit/terms
      - src/gapfit/model
      - src/gapfit/curves
      - src/gapfit/metrics
      - src/gapfit/inference
      - src/gapfit/study
      - src/gapfit/pipeline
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
      - src/gapfit/impute
      - src/gapfit/logistic
      - src/gapfit/terms
      - src/gapfit/model
      - src/gapfit/curves
      - src/gapfit/metrics
      - src/gapfit/inference
      - src/gapfit/study
      - src/gapfit/pipeline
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
      - src/gapfit/datasets
      - src/gapfit/impute
      - src/gapfit/logistic
      - src/gapfit/terms
      - src/gapfit/model
      - src/gapfit/curves
      - src/gapfit/metrics
      - src/gapfit/inference
      - src/gapfit/study
      - src/gapfit/pipeline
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
      - src/gapfit/datasets
      - src/gapfit/impute
      - src/gapfit/logistic
      - src/gapfit/terms
      - src/gapfit/model
      - src/gapfit/curves
      - src/gapfit/metrics
      - src/gapfit/inference
      - src/gapfit/study
      - src/gapfit/pipeline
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
      - src/gapfit
    outs:
      - data/work/outcome.json: {cache: false}
      - reports/leaderboard.csv: {cache: false}
      - reports/metrics.json: {cache: false}
      - reports/report.html
      - reports/figures
      - reports/model
      - reports/odds_ratios.csv
      - reports/subgroups.csv
      - reports/out_of_fold.csv
      - reports/test_predictions.csv
      - reports/plots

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
