# @package _global_
# Curves and pairs beside straight lines.
train:
  form: [linear, curves]
  solver: newton
