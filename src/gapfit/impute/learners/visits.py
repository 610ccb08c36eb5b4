"""One step of the chain behind `model`: learn a column's model, and refill its gaps with it."""

from abc import ABC, abstractmethod

import numpy as np

from gapfit.impute.learners.linear import NEVER, Expansion, conditional, gram_of, narrowed, related
from gapfit.support.arrays import Floats, Ints
from gapfit.support.kernels import fast_kernel
from gapfit.support.threads import sum_pieces

DECIMALS = 7  # in standard deviations: coarse enough that processors agree on every stored digit
RARE = 10  # rows: fewer cannot show that a level is commoner among the gaps
FLOOD = 2  # times a level's share of the observed cells


class Visitor(ABC):
    """The expanded training table, whose gaps are refilled visit by visit."""

    inputs: Ints | None = None

    def __init__(self, expansion: Expansion, values: Floats) -> None:
        self.expansion, self.z = expansion, expansion.expand(values)
        self.bounds = np.column_stack([self.z.min(axis=0), self.z.max(axis=0)])
        self.is_gap = np.isnan(values).T
        self.gaps = [np.flatnonzero(column) for column in self.is_gap]
        self.quotas = {
            column: quotas
            for column in np.flatnonzero(expansion.levels).tolist()
            if (quotas := _quotas(values[:, column], expansion.levels[column])) is not None
        }

    @abstractmethod
    def visit(self, column: int) -> Floats:
        """Refill the column's gaps, and return the weights that did it."""

    def _model(self, column: int, z: Floats, gram: Floats, ridge: float, block: slice) -> Floats:
        weights = conditional(gram, ridge, block, bool(self.expansion.levels[column]))
        if column in self.quotas:
            _bar_floods(weights, z[self.gaps[column]], self.quotas[column])
        return weights.round(DECIMALS) + 0.0


class FullVisitor(Visitor):
    """Each model reads all the other columns. One Gram matrix is kept up to date for them all."""

    def __init__(self, expansion: Expansion, values: Floats) -> None:
        super().__init__(expansion, values)
        self.gram = gram_of(self.z, np.arange(len(values)))

    def visit(self, column: int) -> Floats:
        z, rows, block = self.z, self.gaps[column], self.expansion.block(column)
        if 2 * len(rows) < len(z):
            observed = self.gram - gram_of(z, rows)
        else:
            observed = gram_of(z, np.flatnonzero(~self.is_gap[column]))
        weights = self._model(column, z, observed, self.expansion.ridge, block)
        levels = self.expansion.levels[column]
        self.gram[block] = observed[block] + sum_pieces(
            lambda part: _refill(z, rows[part], block.start, levels, weights, self.bounds),
            len(rows),
            4 * z.shape[1],
        )
        self.gram[:, block] = self.gram[block].T
        return weights


class WideVisitor(Visitor):
    """Each model reads only the columns related to its own, so the work grows with the width."""

    inputs: Ints

    def __init__(self, expansion: Expansion, values: Floats) -> None:
        super().__init__(expansion, values)
        self.inputs = related(expansion, self.z)
        self.z = np.asfortranarray(self.z)

    def visit(self, column: int) -> Floats:
        block, levels = self.expansion.block(column), self.expansion.levels[column]
        z, own, ridge = narrowed(self.z, self.inputs[column], block)
        observed = z[~self.is_gap[column]]
        weights = self._model(column, z, observed.T @ observed, ridge, own)
        bounds = np.empty((z.shape[1], 2))
        bounds[own] = self.bounds[block]
        _refill(z, self.gaps[column], own.start, levels, weights, bounds)
        self.z[:, block] = z[:, own]
        padded = np.zeros((len(weights), self.inputs.shape[1]))
        padded[:, : own.start] = weights[:, : own.start]
        return padded


def _quotas(cells: Floats, levels: int) -> Floats | None:
    """The most gaps that each level may take, or None if no level is rare."""
    counts = np.bincount(cells[cells == cells].astype(int), minlength=levels)
    is_rare = (counts > 0) & (counts < RARE) & (np.arange(levels) != counts.argmax())
    if not is_rare.any():
        return None
    fair = counts * np.isnan(cells).sum() / counts.sum()
    return np.where(is_rare, FLOOD * fair + RARE, np.inf)


def _bar_floods(weights: Floats, gap_rows: Floats, quotas: Floats) -> None:
    """Where the rows with a gap are unlike the rest, one odd row's level would take them all."""
    scores = gap_rows @ weights.T
    while (is_over := np.bincount(scores.argmax(axis=1), minlength=len(quotas)) > quotas).any():
        scores[:, is_over], weights[is_over] = -np.inf, 0.0
        weights[is_over, 0] = NEVER


@fast_kernel
def _refill(
    z: Floats, rows: Ints, start: int, levels: int, weights: Floats, bounds: Floats
) -> Floats:
    """Predict one column in `rows`, and return their new share of its rows of the Gram matrix."""
    share = np.zeros(weights.shape)
    for i in rows:
        place = _predict(z, i, z, i, start, levels, weights, np.int64(0), bounds)  # type: ignore[arg-type]
        value, level = z[i, place], place - start
        for j in range(z.shape[1]):
            share[level, j] += value * z[i, j]
    return share


@fast_kernel
def replay(
    values: Floats,
    z: Floats,
    levels: Ints,
    starts: Ints,
    weights: Floats,
    first_weight: Ints,
    bounds: Floats,
    inputs: Ints,
) -> None:
    """Repeat the visits for new rows. `inputs` has no rows where the models read all columns."""
    gaps, read = np.empty(len(levels) + 1, np.int64), np.empty((1, inputs.shape[1]))
    for i in range(len(values)):
        count = 0
        for j in range(len(levels)):
            gaps[count] = j
            count += values[i, j] != values[i, j]
        for round_ in range(len(first_weight)):
            for gap in range(count):
                j = gaps[gap]
                first = first_weight[round_, j]
                if not len(inputs):
                    _predict(z, i, z, i, starts[j], levels[j], weights, first, bounds)
                    continue
                for k in range(inputs.shape[1]):
                    read[0, k] = z[i, inputs[j, k]]
                _predict(read, np.int64(0), z, i, starts[j], levels[j], weights, first, bounds)  # type: ignore[arg-type]


@fast_kernel
def _predict(
    x: Floats,
    row: int,
    z: Floats,
    i: int,
    start: int,
    levels: int,
    weights: Floats,
    first: int,
    bounds: Floats,
) -> int:
    """Put one model's prediction from `x[row]` into `z[i]`, and return the place that holds it."""
    best, best_score = 0, -np.inf
    for level in range(max(levels, 1)):
        score = 0.0
        for j in range(x.shape[1]):
            score += weights[first + level, j] * x[row, j]
        if score > best_score + 1e-9:
            best, best_score = level, score
    for level in range(levels):
        z[i, start + level] = level == best
    if not levels:
        z[i, start] = min(max(best_score, bounds[start, 0]), bounds[start, 1])
    return start + best
