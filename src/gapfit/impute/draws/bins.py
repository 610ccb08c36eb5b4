"""A column as a few bins and their scores, so that one kind of model serves every column.

A category's bins are its levels. A number's bins follow its values, so its bounds, skew and humps
need no model (Lindsey 1974).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from gapfit.support.arrays import Floats, Ints

BINS = 16  # by quantile, and as many again by width
DEGREE = 4  # a square in the analysis puts a fourth power in the log density
HEAVY_SKEW, HEAVY_TAIL = 2.5, 6  # in standard deviations; past these, a few rows would decide all
SPIKE = 0.1  # the share of rows from which one value has causes of its own
FEWEST_ROWS, MOST_LEVELS = 3, 120  # of a level with a bin of its own, and of such levels
LEVEL_SCORE = 2.0  # gives an even yes/no a number's variance, so that one prior suits both

WIDEST_SCORE = 4.0  # a further score that is far out in a few rows must not make those rows common


@dataclass(frozen=True)
class Bins:
    rows: Ints  # those that have the column
    of_row: Ints  # the bin of each of them
    row_scores: Floats  # (scores, rows): what the column tells the models of other columns
    scores: Floats  # (bins, scores): their means in each bin
    degrees: Ints  # of each score: 1 for a level or a straight line

    @classmethod
    def of(cls, cells: Floats, is_category: bool) -> "Bins":
        rows = np.flatnonzero(~np.isnan(cells))
        values, value, counts = np.unique(cells[rows], return_inverse=True, return_counts=True)
        if is_category or len(values) <= 2:
            value = _pooled(counts)[value]
            counts = np.bincount(value)
            scores = LEVEL_SCORE * (np.eye(len(counts)) - counts / len(rows))
            scores = scores[:, 1:].copy() if len(counts) <= 2 else scores
            return cls(rows, value, scores.T[:, value], scores, np.ones(scores.shape[1], np.int64))
        scores, degrees = _polynomials(values, counts)
        bin_of = _bin_of(scores[:, 0], counts)
        sums = [np.bincount(bin_of, counts * score) for score in scores.T]
        means = np.transpose(sums / np.bincount(bin_of, counts))
        return cls(rows, bin_of[value], scores.T[:, value], np.ascontiguousarray(means), degrees)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.of_row)

    @cached_property
    def spread(self) -> Floats:
        """Each score's variance over the rows."""
        return np.asarray(self.row_scores.var(axis=1))

    @cached_property
    def moments(self) -> tuple[Floats, Ints]:
        """By bin: 1, each score, and each product of two; and the row that holds each product.

        Scores count from their least. Then the product of two levels is 0, and its row is −1.
        """
        scores = (self.scores - self.scores.min(axis=0)).T
        first, second = np.nonzero(np.tril(scores @ scores.T))
        places = np.full((len(scores), len(scores)), -1)
        places[first, second] = places[second, first] = 1 + len(scores) + np.arange(len(first))
        return np.vstack(
            [np.ones(len(self.counts)), scores, scores[first] * scores[second]]
        ), places

    def donors(self, bins: Ints, uniform: Floats) -> Ints:
        """For each of `bins`, a place in `rows` that holds a value from it."""
        starts = self.counts.cumsum() - self.counts
        donors: Ints = self._by_bin[starts[bins] + (uniform * self.counts[bins]).astype(int)]
        return donors

    @cached_property
    def _by_bin(self) -> Ints:
        return np.argsort(self.of_row, kind="stable")


def _pooled(counts: Ints) -> Ints:
    """Each level's bin. Rare levels share one, from which they are drawn as often as observed."""
    rank = np.argsort(np.argsort(-counts, kind="stable"))
    is_rare = (counts < FEWEST_ROWS) | (rank >= MOST_LEVELS)
    return np.unique(np.where(is_rare, len(counts), np.arange(len(counts))), return_inverse=True)[1]


def _polynomials(values: Floats, counts: Ints) -> tuple[Floats, Ints]:
    """Scores of the distinct values, orthogonal over the rows, and each one's degree."""
    shares = counts / counts.sum()
    standard = values - shares @ values
    standard /= np.sqrt(shares @ standard**2)
    is_heavy = abs(shares @ standard**3) > HEAVY_SKEW or abs(standard).max() > HEAVY_TAIL
    x = ndtri(shares.cumsum() - shares / 2) if is_heavy else standard
    # An analysis may take a heavy column as it is. That, and a spike, count as a square does.
    wanted = [(x, 1), (standard, 2)]
    if shares.max() >= SPIKE and len(values) > DEGREE + 1:
        wanted.append((1.0 * (np.arange(len(values)) == counts.argmax()), 2))
    wanted += [(x**degree, degree) for degree in range(2, DEGREE + 1)]
    scores, degrees = [np.ones(len(values))], []
    for score, degree in wanted:
        for earlier in scores:
            score = score - earlier * (shares @ (score * earlier))
        if (size := np.sqrt(shares @ score**2)) > 1e-6:
            scores.append(score / size)
            degrees.append(degree)
    stacked = np.column_stack(scores[1:])
    shrink = np.append(1, np.maximum(np.ptp(stacked[:, 1:], axis=0) / WIDEST_SCORE, 1))
    return stacked / shrink, np.array(degrees)


def _bin_of(x: Floats, counts: Ints) -> Ints:
    """A bin ends wherever a quantile's or a width's does. A common value has one of its own."""
    if len(x) <= 2 * BINS:
        return np.arange(len(x))
    below = counts.cumsum() - counts
    by_quantile = BINS * (2 * below + counts) // (2 * counts.sum())
    by_width = np.minimum(BINS * (x - x[0]) / (x[-1] - x[0]) + 1e-9, BINS - 1).astype(int)
    is_common = counts * BINS >= counts.sum()
    is_new = (np.diff(by_quantile + by_width) > 0) | is_common[1:] | is_common[:-1]
    return np.append(0, is_new.cumsum())
