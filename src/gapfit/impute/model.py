"""Chained equations (van Buuren 2007): each column's gaps are predicted from the other columns.

This goes on round after round. Every round's models are kept, and replayed for new rows.
"""

from dataclasses import dataclass

import numpy as np

from gapfit.impute.chain import Conditionals, Expansion, gram_of
from gapfit.impute.contract import BaseFiller
from gapfit.impute.settings import ImputeSettings
from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints
from gapfit.support.kernels import column_moments, fast_kernel, kernel
from gapfit.support.threads import for_pieces, sum_pieces

ROWS_PER_WEIGHT = 500  # more rows would take only a thousandth off a linear model's error
DECIMALS = 7  # in standard deviations: coarse enough that processors agree on every stored digit


@dataclass(frozen=True)
class Filler(BaseFiller):
    expansion: Expansion = saved("expansion")
    weights: Floats = saved("weights")  # all the models, stacked
    first_weight: Ints = saved("first_weight")  # (rounds, columns): a model's row in `weights`
    bounds: Floats = saved("bounds")  # (expanded columns, 2): the observed range, to clip to

    def fill(self, values: Floats) -> Floats:
        filled, e = values.copy(), self.expansion

        def piece(rows: slice) -> None:
            z = e.expand(values[rows])
            _replay(
                values[rows], z, e.levels, e.starts, self.weights, self.first_weight, self.bounds
            )
            _collapse(z, e.levels, e.starts, e.typical, e.spread, filled[rows])

        for_pieces(piece, len(values), int(e.starts[-1]))
        return filled

    def describe(self) -> str:
        return (
            f"A gap is predicted from the row's other columns, in {len(self.first_weight)} rounds "
            "of ridge regressions for numbers and linear discriminants for categories."
        )


def in_words(settings: ImputeSettings) -> str:
    return "predict each gap from the row's other columns, with linear models"


def fit(values: Floats, levels: Ints, settings: ImputeSettings, seed: int) -> Filler:
    expansion = Expansion.of(values, levels)
    fewest_observed = max(column_moments(values)[0].min(), 1)
    enough = int(ROWS_PER_WEIGHT * expansion.starts[-1] * len(values) / fewest_observed)
    if len(values) > enough:
        sample = np.random.default_rng(seed).choice(len(values), enough, replace=False)
        values = values[np.sort(sample)]
    z = expansion.expand(values)
    bounds = np.column_stack([z.min(axis=0), z.max(axis=0)])
    is_gap = np.isnan(values).T
    gaps = [np.flatnonzero(column) for column in is_gap]
    gram = gram_of(z, np.arange(len(z)))
    models: list[Floats] = []
    first_weight = np.zeros((settings.rounds, len(levels)), np.int64)
    stored = 0

    def learn(conditionals: Conditionals, column: int, rounds: int | slice) -> Floats:
        nonlocal stored
        weights = conditionals.weights(expansion.block(column), levels[column] > 0)
        models.append(weights.round(DECIMALS) + 0.0)
        first_weight[rounds, column], stored = stored, stored + len(weights)
        return models[-1]

    def visit(column: int, round_: int) -> None:
        rows, block = gaps[column], expansion.block(column)
        # Only the rows with this gap change, so the one Gram matrix is corrected, not rebuilt.
        if 2 * len(rows) < len(z):
            observed = gram - gram_of(z, rows)
        else:
            observed = gram_of(z, np.flatnonzero(~is_gap[column]))
        weights = learn(Conditionals(observed, expansion.ridge), column, round_)
        gram[block] = observed[block] + sum_pieces(
            lambda part: _refill(z, rows[part], block.start, levels[column], weights, bounds),
            len(rows),
            4 * z.shape[1],
        )
        gram[:, block] = gram[block].T

    for round_ in range(settings.rounds):
        for column in range(len(levels)):
            if len(gaps[column]):
                visit(column, round_)
    # A column that is complete here may have a gap in a new row.
    final = Conditionals(gram, expansion.ridge)
    for column in range(len(levels)):
        if not len(gaps[column]):
            learn(final, column, slice(None))
    return Filler(expansion, np.vstack(models), first_weight, bounds)


@fast_kernel
def _predict(
    z: Floats, i: int, start: int, levels: int, weights: Floats, first: int, bounds: Floats
) -> int:
    """Put one model's prediction into row `i`, and return the place that now holds it."""
    best, best_score = 0, -np.inf
    for level in range(max(levels, 1)):
        score = 0.0
        for j in range(z.shape[1]):
            score += weights[first + level, j] * z[i, j]
        if score > best_score + 1e-9:
            best, best_score = level, score
    for level in range(levels):
        z[i, start + level] = level == best
    if not levels:
        z[i, start] = min(max(best_score, bounds[start, 0]), bounds[start, 1])
    return start + best


@fast_kernel
def _refill(
    z: Floats, rows: Ints, start: int, levels: int, weights: Floats, bounds: Floats
) -> Floats:
    """Predict one column in `rows`, and return their new share of its rows of the Gram matrix."""
    share = np.zeros(weights.shape)
    for i in rows:
        place = _predict(z, i, start, levels, weights, np.int64(0), bounds)  # type: ignore[arg-type]
        value, level = z[i, place], place - start
        for j in range(z.shape[1]):
            share[level, j] += value * z[i, j]
    return share


@fast_kernel
def _replay(
    values: Floats,
    z: Floats,
    levels: Ints,
    starts: Ints,
    weights: Floats,
    first_weight: Ints,
    bounds: Floats,
) -> None:
    gaps = np.empty(len(levels) + 1, np.int64)
    for i in range(len(values)):
        count = 0
        for j in range(len(levels)):
            gaps[count] = j
            count += values[i, j] != values[i, j]
        for round_ in range(len(first_weight)):
            for gap in range(count):
                j = gaps[gap]
                _predict(z, i, starts[j], levels[j], weights, first_weight[round_, j], bounds)


@kernel
def _collapse(
    z: Floats, levels: Ints, starts: Ints, typical: Floats, spread: Floats, filled: Floats
) -> None:
    for i in range(len(filled)):
        for j in range(len(levels)):
            if filled[i, j] == filled[i, j]:
                continue
            standardised = np.rint(z[i, starts[j]] * 10.0**DECIMALS) / 10.0**DECIMALS
            filled[i, j] = typical[j] + spread[j] * standardised
            for level in range(levels[j]):
                if z[i, starts[j] + level]:
                    filled[i, j] = level
