# @package _global_
# All three iris species by all four measurements, unscaled.
data: {source: iris}
impute: {method: mean, indicator: false}
train: {l2: 1, standardize: false}
inference: {imputations: 0}
