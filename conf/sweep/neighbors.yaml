# @package _global_
# How many rows knn should consult.
impute: {method: knn}
train: {solver: newton}
hydra:
  sweeper:
    params:
      impute.neighbors: 1,3,5,10,20,50
