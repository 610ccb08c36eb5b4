# Each stage is the function of that name in gapfit/pipeline/stages.py.
stages:
  download:
    cmd: python src/stage.py download
    params: [data.source, data.test_source]
    deps:
      - src/stage.py
    outs:
      - data/work/download
      - data/links: {cache: false}

  prepare:
    cmd: python src/stage.py prepare
    params: [seed, data, split, ampute]
    deps:
      - data/work/download
      - src/stage.py
      - data/links
    outs:
      - data/work/dataset.npz

  impute:
    cmd: python src/stage.py impute
    params: [seed, impute]
    deps:
      - data/work/dataset.npz
      - src/stage.py
      - data/links
    outs:
      - data/work/filled

  train:
    cmd: python src/stage.py train
    params: [seed, impute, train]
    deps:
      - data/work/dataset.npz
      - data/work/filled
      - src/stage.py
      - data/links
    outs:
      - data/work/fits.npz

  evaluate:
    cmd: python src/stage.py evaluate
    params: [seed, data, split, ampute, impute, train, evaluate, inference]
    deps:
      - data/work/dataset.npz
      - data/work/fits.npz
      - src/stage.py
      - data/links
    outs:
      - data/work/outcome.json
      - reports/leaderboard.csv: {cache: false}
      - reports/metrics.json: {cache: false}
      - reports/report.html
      - reports/figures
      - reports/model
      - reports/odds_ratios.csv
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
