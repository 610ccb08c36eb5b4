# @package _global_
# Forty applications, with columns on very different scales.
data: {source: admissions}
impute: {method: mean, indicator: false}
train: {l2: 1, standardize: false}
