# @package _global_
# Two iris species by sepal length and width, by the textbook's SGD.
data: {source: iris_pair}
impute: {method: mean, indicator: false}
train: {solver: sgd, l2: 0, learning_rate: 0.01, max_epochs: 200, standardize: false, shuffle: false}
inference: {imputations: 0}
