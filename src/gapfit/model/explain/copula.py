"""What a row's gaps may hold, given its other cells: a Gaussian copula (Hoff 2007).

Each column is a step function of a hidden normal variable, and these variables are correlated.
It is learned from the predictors alone, and holds only quantiles and correlations, and no row.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints
from gapfit.support.threads import CELLS_PER_PIECE

QUANTILES = DRAWS = 200
MOST_ROWS = 20_000  # to learn from
FEWEST_ROWS = 5
LEAST_NOISE = 0.01

# The normal value at the middle of each quantile's share of the rows.
_NORMAL = np.array([NormalDist().inv_cdf((place + 0.5) / QUANTILES) for place in range(QUANTILES)])
# The way back as a table, because Φ itself would take most of a draw's time.
_STEPS_PER_UNIT, _LIMIT = 256, 3
_EDGES = [NormalDist().inv_cdf(place / QUANTILES) for place in range(1, QUANTILES)]
_QUANTILE_AT = np.searchsorted(
    _EDGES, np.arange(0.5, 2 * _LIMIT * _STEPS_PER_UNIT) / _STEPS_PER_UNIT - _LIMIT
)


@dataclass(frozen=True)
class Copula:
    quantiles: Floats = saved("quantiles")  # (QUANTILES, columns): numbers and level indices
    correlation: NDArray[np.int8] = saved("correlation_percent")  # of the hidden variables
    rows: int = saved("rows")

    @classmethod
    def learn(cls, values: Floats, level_ranks: Sequence[Ints | None]) -> Self:
        """`level_ranks` lines up each category's levels, and is None for a number."""
        if len(values) > MOST_ROWS:
            values = values[np.random.default_rng(0).choice(len(values), MOST_ROWS, replace=False)]
        quantiles = np.column_stack(list(map(_quantiles, values.T, level_ranks)))
        scales = _Readings(quantiles)
        readings, variances = scales.of(values), scales.variances
        is_known = 1.0 - np.isnan(values)
        readings -= is_known * readings.sum(axis=0) / np.maximum(is_known.sum(axis=0), 1)
        shared_rows = np.maximum(is_known.T @ is_known, 1)
        # Each pair is scaled in the rows that it shares, so that two copies of a column give 1.
        squares = np.maximum((readings**2).T @ is_known / variances[:, None], 1e-9)
        correlation = np.clip(readings.T @ readings / np.sqrt(squares * squares.T), -1, 1)
        # A correlation that is no larger than its error mostly goes.
        error_variance = np.outer(variances, variances) / shared_rows
        correlation *= correlation**2 / (correlation**2 + error_variance)
        return cls(quantiles, np.rint(100 * correlation).astype(np.int8), len(values))

    def draw(self, values: Floats) -> Ints:
        """(gaps, DRAWS): for each gap, row by row, places in its column of `quantiles`.

        Every row uses the same random numbers, so its draws do not depend on its company.
        """
        is_gap = np.isnan(values)
        gap_rows, gap_columns = np.nonzero(is_gap)
        readings, variances = self._readings.of(values), self._readings.variances
        precision = self._precision
        scores = (readings @ precision)[is_gap]
        counts = is_gap.sum(axis=1)[gap_rows]
        hidden = np.empty((len(gap_rows), DRAWS), np.float32)
        for gaps in _batches(counts):
            columns, count = gap_columns[gaps], gaps.shape[1]
            covariance = np.linalg.inv(precision[columns[:, :, None], columns[:, None, :]])
            mean = -covariance @ scores[gaps][:, :, None]
            covariance -= np.eye(count) * (variances[columns] - 1)[:, None]
            root = np.linalg.cholesky(covariance).astype(np.float32)
            hidden[gaps] = root @ self._noise[:count] + mean.astype(np.float32)
        steps = ((hidden + _LIMIT) * _STEPS_PER_UNIT).astype(np.int64)
        return np.asarray(_QUANTILE_AT.take(steps, mode="clip"))

    def simulated(self, rows: int) -> Floats:
        """Complete rows like those of training."""
        covariance = np.linalg.inv(self._precision) - np.diag(self._readings.variances - 1)
        noise = np.random.default_rng(0).normal(size=(rows, len(covariance)))
        places = np.searchsorted(_EDGES, noise @ np.linalg.cholesky(covariance).T)
        return np.take_along_axis(self.quantiles, places, axis=0)

    @cached_property
    def _readings(self) -> "_Readings":
        return _Readings(self.quantiles)

    @cached_property
    def _precision(self) -> Floats:
        """Of the readings."""
        correlation = self.correlation / 100
        np.fill_diagonal(correlation, 1)
        # Few rows for many columns make some directions look more certain than they are.
        least = LEAST_NOISE + min(2 * len(correlation) / self.rows, 0.5)
        eigenvalues, axes = np.linalg.eigh(correlation)
        covariance = axes * np.maximum(eigenvalues, least) @ axes.T
        spread = np.sqrt(covariance.diagonal())
        noise = np.diag(self._readings.variances - 1)
        return np.linalg.inv(covariance / np.outer(spread, spread) + noise)

    @cached_property
    def _noise(self) -> NDArray[np.float32]:
        """A Latin hypercube (McKay et al. 1979): each gap's draws cover its range evenly."""
        even = np.tile(_NORMAL.astype(np.float32), (len(self.correlation), 1))
        return np.random.default_rng(0).permuted(even, axis=1)


def _batches(counts: Ints) -> Iterator[Ints]:
    """Gaps as (rows, gaps of each), given for each gap the number of gaps in its row."""
    for count in np.unique(counts):
        gaps = np.flatnonzero(counts == count).reshape(-1, count)
        step = max(CELLS_PER_PIECE // count**2, 1)
        yield from (gaps[start : start + step] for start in range(0, len(gaps), step))


def _quantiles(cells: Floats, level_ranks: Ints | None) -> Floats:
    known = cells[~np.isnan(cells)]
    if not len(known):
        return np.zeros(QUANTILES)
    places = (np.arange(QUANTILES) + 0.5) * len(known) / QUANTILES
    if level_ranks is not None:
        order = level_ranks[known.astype(int)].argsort()
        return np.asarray(known[order[places.astype(int)]])
    known.sort()
    exact = known[places.astype(int)]
    is_common = known.searchsorted(exact, "right") - known.searchsorted(exact) >= FEWEST_ROWS
    # A number that few rows have could point to a person. Means of neighbours stand in for it.
    edges = np.linspace(0, len(known), max(len(known) // FEWEST_ROWS, 1) + 1).astype(int)
    means = np.add.reduceat(known, edges[:-1]) / np.diff(edges)
    blurred = np.interp(places, (edges[:-1] + edges[1:]) / 2, means)
    return np.sort(np.where(is_common, exact, blurred))


class _Readings:
    """Cells as noisy readings of their columns' hidden variables.

    A value that many rows share only says that the variable lies in an interval. The mean over
    that interval, scaled up, acts as the variable plus noise, so its variance is 1 or more.
    """

    def __init__(self, quantiles: Floats) -> None:
        self._scales, self.variances = [], np.empty(quantiles.shape[1])
        for column, steps in enumerate(quantiles.T):
            distinct, step, sizes = np.unique(steps, return_inverse=True, return_counts=True)
            means = np.bincount(step, _NORMAL) / sizes
            self.variances[column] = _NORMAL.var() / max(means[step].var(), 1e-6)
            self._scales.append((distinct, means * self.variances[column]))

    def of(self, values: Floats) -> Floats:
        """0 for a gap."""
        pairs = zip(values.T, self._scales, strict=True)
        readings = np.column_stack([np.interp(cells, *scale) for cells, scale in pairs])
        return np.where(np.isnan(values), 0, readings)
