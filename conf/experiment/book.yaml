# @package _global_
# Horse Colic as in Machine Learning in Action: codes as numbers, gaps as 0, unscaled.
data: {source: horse_colic_book}
impute: {method: special, special_value: 0, indicator: false}
train: {solver: [sgd, bgd, sag, newton], l2: 1, standardize: false}
inference: {imputations: 0}
