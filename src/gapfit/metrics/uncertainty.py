"""From a score to its 95% interval, for rows that may have weights and may be related.

A score's error is the spread of the rows' influence on it, summed within each group of related
rows (Binder 1983). Only the ratios of the weights matter, so scaling them narrows no interval.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.tables.table import Table

ALPHA, Z_95 = 0.05, 1.959964
DECIMALS = 6  # of a score in a file


class Score(NamedTuple):
    value: float
    # What each row adds to its error. A function, as the leaderboard needs the values alone.
    influence: Callable[[], Floats]
    among: Mask | bool = True  # the rows that it rests on
    is_rate: bool = False  # so between 0 and 1


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    error: float
    rows: float  # how many unrelated rows of equal weight it is worth


UNDEFINED = Score(math.nan, lambda: np.zeros(0))


class Sampling:
    """The weights and relations of a table's rows."""

    def __init__(self, groups: Ints, weights: Floats | None = None) -> None:
        self.groups = np.unique(groups, return_inverse=True)[1]
        self.weights = relative(weights, len(groups))

    @classmethod
    def of(cls, table: Table) -> "Sampling":
        return cls(table.groups, table.weights)

    def variance(self, influence: Floats) -> float:
        """Related rows may widen it, but never narrow it."""
        sums = np.bincount(self.groups, influence)
        count = np.count_nonzero(sums)
        # The sums are taken round their own mean, which hides one group's worth of spread.
        small_sample = count / (count - 1) if 1 < count < np.count_nonzero(influence) else 1
        return float(max(sums @ sums * small_sample, influence @ influence))

    def estimate(self, score: Score) -> Estimate:
        """A rate gets Wilson's (1927) interval, at the sample size that its error implies."""
        value = score.value
        if math.isnan(value):
            return Estimate(value, value, value, value, 0)
        error = math.sqrt(self.variance(score.influence()))
        sizes = np.bincount(self.groups, self.weights * score.among)
        rows = float(sizes.sum() ** 2 / (sizes @ sizes))  # Kish 1965
        if not score.is_rate:
            return Estimate(value, value - Z_95 * error, value + Z_95 * error, error, rows)
        spread = max(value * (1 - value), 0)
        shrinkage = Z_95**2 / (spread / error**2 if error > 1e-12 else rows)
        half_width = math.sqrt(shrinkage * spread + shrinkage**2 / 4)
        low, high = (
            (value + shrinkage / 2 + side) / (1 + shrinkage) for side in (-half_width, half_width)
        )
        return Estimate(value, low, high, error, rows)


def relative(weights: Floats | None, rows: int) -> Floats:
    """Weights with a mean of 1."""
    return np.ones(rows) if weights is None else weights / weights.mean()


def mean(values: Floats | Mask, weights: Floats, among: Mask | bool = True) -> Score:
    own = weights if among is True else weights * among
    total = float(own.sum())
    if not total:
        return UNDEFINED
    value = float(own @ values) / total
    return Score(
        value, lambda: weights * among * (values - value) / total, among, values.dtype == bool
    )


def average(scores: list[Score]) -> Score:
    """Of those that are defined, all on the same table."""
    scores = [score for score in scores if not math.isnan(score.value)]
    if len(scores) < 2:
        return scores[0] if scores else UNDEFINED
    thinnest = min(scores, key=lambda score: np.count_nonzero(score.among))
    return thinnest._replace(
        value=sum(score.value for score in scores) / len(scores),
        influence=lambda: np.asarray(sum(score.influence() for score in scores)) / len(scores),
    )


def scaled(scores: Floats, variance: float, weights: Floats) -> Floats:
    """An influence in proportion to `scores`, whose error on plain rows is the model's own.

    That is steadier on few rows. Weights and groups still widen it (Rao, Scott 1984).
    """
    return weights * scores * math.sqrt(variance / (float(weights @ scores**2) or 1))


def holm(p_values: Sequence[float]) -> Floats:
    """Adjusted for the number of tests (Holm 1979)."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted


def rounded(value: float) -> float | None:
    return round(value, DECIMALS) + 0.0 if math.isfinite(value) else None
