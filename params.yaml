seed: 0                         # the seed of every random choice, from 0

data:
  source: horse_colic           # a built-in data set or the path of a table
  test_source: null             # the path of a test table, or null
  target: null                  # the column to predict; built-in sets know theirs
  positive: null                # the class to tell from the rest, or null
  group: null                   # a column whose rows stay in one fold, or null
  time: auto                    # the column that orders the rows: a name, auto or null
  weight: null                  # a column of survey weights, or null
  count: null                   # a column of how many cases each row stands for, or null
  keep: []                      # a list of columns to copy beside the predictions
  use: []                       # a list of the only predictors; empty for all
  ignore: []                    # a list of columns to leave out
  categorical: []               # a list of columns to read as categories
  numeric: []                   # a list of columns to read as numbers
  missing: []                   # further codes for a gap: [999], or by column {pulse: [0]}
  not_missing: []               # values that look like gap codes or slips but are real: [dose:0, region:NA]
  allow_shift: []               # a list of columns whose new rows may lie on another scale than training
  separator: auto               # the field separator: auto, tab, space or a character
  decimal: auto                 # the decimal mark: auto, "." or ","
  header: auto                  # whether a row names the columns: auto, true or false
  header_rows: auto             # the number of header rows, of which the first has the names, or auto
  skip_rows: auto               # the number of lines above the table, or auto
  encoding: utf-8               # the encoding of a text file, such as cp1252
  sheet: null                   # the name of a workbook's sheet, or null
  bad_rows: error               # what to do with a row of too few or too many fields: error or skip

split:
  folds: 5                      # the number of folds, 2 to 100
  repeats: auto                 # how often to split: 1 to 100, or auto for 5 and fewer on large tables
  sample: auto                  # on how many rows candidates are compared: from 100, null for all, or auto

ampute:
  mechanism: mcar               # how further cells are hidden: mcar, mar or mnar
  share: 0.0                    # the share of observed cells to hide as a stress test, 0 to 0.9

impute:
  method: [mean, special, drop, knn, model]  # one or a list of mean, special, drop, knn, model, trees and the names in impute.custom
  indicator: [false]            # whether to add was-missing columns: false, true or a list of both
  special_value: 0.0            # the number that `special` puts in a gap
  max_column_missing: 0.3       # the share of gaps, 0 to 1, past which `drop` drops a column
  neighbors: 5                  # the number of rows that `knn` consults, 1 to 10000
  max_donors: 10000             # the most rows that `knn` searches, from 1; more are sampled
  rounds: 10                    # the number of passes that `model` makes over the columns, 1 to 100
  save_rows: false              # whether `knn` may be saved, with its training rows, if others were compared too
  custom: {}                    # your transformers: {median: {_target_: sklearn.impute.SimpleImputer, strategy: median}}

train:
  solver: [sgd, bgd, sag, newton]  # one or a list of sgd, bgd, sag, newton
  form: [linear]                # how a column may act: one or a list of linear, curves
  pairs: auto                   # the most pairs of columns that curves may add: 0 to 100, or auto
  max_columns: null             # the most predictors that the model may use, from 1, or null for all
  rising: []                    # a list of numbers with which the positive class may only grow likelier
  falling: []                   # a list of numbers with which it may only grow less likely
  l2: auto                      # the penalty: a number from 0, or auto to choose it per fold
  learning_rate: auto           # the step of sgd and bgd: a number above 0, or auto
  max_epochs: 1000              # the most passes that a solver may make, from 1
  tol: auto                     # the gap to the optimum that counts as converged: a number from 0, or auto
  standardize: true             # whether numeric columns get mean 0 and spread 1: true or false
  shuffle: true                 # whether sgd takes the rows in a new order each epoch: true or false

evaluate:
  threshold: auto               # the probability from which the positive class is predicted; auto is 0.5
  miss_cost: null               # how many false alarms one missed positive is worth, or null; it sets the threshold
  boosting: true                # whether to score gradient boosting as a baseline: true or false
  by: []                        # a list of columns whose subgroups are scored apart
  against: null                 # a column of an existing score to beat, or null
  baselines: {}                 # your own classifiers to score on the same folds: {name: {_target_: package.Class}}

inference:
  imputations: 20               # the number of imputations behind the odds ratios: 2 to 1000, or 0 for none
  shift: []                     # how much higher missing values are, or likelier: [lactate:1.5, smoker=yes:2]
  per: []                       # the step of a number's odds ratio: [age:10]
  reference: []                 # the level, or the class, to compare the others with: [arm:control]
