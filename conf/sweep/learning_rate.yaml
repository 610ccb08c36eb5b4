# @package _global_
# How the step changes the two gradient solvers.
impute: {method: mean, indicator: false}
train: {solver: [sgd, bgd], max_epochs: 300}
hydra:
  sweeper:
    params:
      train.learning_rate: 0.0001,0.001,0.01,0.1,1,10
