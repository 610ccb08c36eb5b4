# @package _global_
# Horse Colic with all three outcomes: lived, died, euthanized.
data: {source: horse_colic_outcomes}
