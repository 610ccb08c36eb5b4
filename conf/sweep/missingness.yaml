# @package _global_
# Would the choice hold if more cells went missing?
impute: {indicator: false}
train: {solver: newton}
hydra:
  sweeper:
    params:
      ampute.mechanism: mcar,mar,mnar
      ampute.share: 0,0.1,0.2,0.3,0.5
