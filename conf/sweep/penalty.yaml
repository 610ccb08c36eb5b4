# @package _global_
# How the penalty changes each strategy.
train: {solver: newton}
hydra:
  sweeper:
    params:
      train.l2: 0.01,0.1,1,3,10,30,100,1000
