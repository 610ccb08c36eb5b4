"""Chained equations (van Buuren 2007): each column's gaps are predicted from the other columns.

This goes on round after round. Every round's models are kept, and replayed for new rows.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import softmax

from gapfit.impute.contract import BaseFiller
from gapfit.impute.learners.linear import RELATED, Expansion
from gapfit.impute.learners.visits import DECIMALS, FullVisitor, WideVisitor, replay
from gapfit.impute.settings import ImputeSettings
from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints
from gapfit.support.kernels import column_moments, kernel
from gapfit.support.threads import for_pieces

ROWS_PER_WEIGHT = 500  # more rows would take only a thousandth off a linear model's error
WIDE_ROUNDS = 2  # further rounds recover nothing more, and each takes thousands of visits


@dataclass(frozen=True)
class Filler(BaseFiller):
    expansion: Expansion = saved("expansion")
    weights: Floats = saved("weights")  # all the models, stacked
    first_weight: Ints = saved("first_weight")  # (rounds, columns): a model's row in `weights`
    bounds: Floats = saved("bounds")  # (expanded columns, 2): the observed range, to clip to
    inputs: Ints | None = saved("inputs", None)  # on a wide table: what each column's model reads

    def fill(self, values: Floats) -> Floats:
        filled, e = values.copy(), self.expansion
        inputs = np.empty((0, 0), np.int64) if self.inputs is None else self.inputs
        models = self.weights, self.first_weight, self.bounds, inputs

        def piece(rows: slice) -> None:
            z = e.expand(values[rows])
            replay(values[rows], z, e.levels, e.starts, *models)
            _collapse(z, e.levels, e.starts, e.typical, e.spread, filled[rows])

        for_pieces(piece, len(values), int(e.starts[-1]))
        return filled

    def expected(self, z: Floats, column: int) -> Floats:
        """For filled, expanded rows: the column's standardised number, or its levels' chances."""
        first, levels = self.first_weight[-1, column], self.expansion.levels[column]
        if not levels:
            return z[:, self.expansion.block(column)]
        read = z if self.inputs is None else z[:, self.inputs[column]]
        return np.asarray(softmax(read @ self.weights[first : first + levels].T, axis=1))

    def sources(self, column: int) -> Ints:
        """The expanded columns that this column's model reads, without the intercept."""
        owners = self.expansion.owners
        read = np.arange(len(owners)) if self.inputs is None else self.inputs[column]
        return np.extract((read > 0) & (owners[read] != column), read)

    def describe(self) -> str:
        return (
            f"A gap is predicted from the row's other columns, in {len(self.first_weight)} rounds "
            "of ridge regressions for numbers and linear discriminants for categories."
        )


def in_words(settings: ImputeSettings) -> str:
    return "predict each gap from the row's other columns, with linear models"


def fit(values: Floats, levels: Ints, settings: ImputeSettings, seed: int) -> Filler:
    return fit_expanded(values, Expansion.of(values, levels), settings.rounds, seed)


def fit_expanded(values: Floats, expansion: Expansion, rounds: int, seed: int) -> Filler:
    fewest_observed = max(column_moments(values)[0].min(), 1)
    weights = RELATED if expansion.is_wide else expansion.starts[-1]
    enough = int(ROWS_PER_WEIGHT * weights * len(values) / fewest_observed)
    if len(values) > enough:
        sample = np.random.default_rng(seed).choice(len(values), enough, replace=False)
        values = values[np.sort(sample)]
    visitor = (WideVisitor if expansion.is_wide else FullVisitor)(expansion, values)
    rounds = min(rounds, WIDE_ROUNDS) if expansion.is_wide else rounds
    incomplete = [column for column, rows in enumerate(visitor.gaps) if len(rows)]
    visits: list[tuple[int | slice, int]] = list(product(range(rounds), incomplete))
    # A column that is complete here may have a gap in a new row. One model serves every round.
    visits += [(slice(None), column) for column, rows in enumerate(visitor.gaps) if not len(rows)]
    models, first_weight, stored = [], np.zeros((rounds, len(visitor.gaps)), np.int64), 0
    for round_, column in visits:
        models.append(visitor.visit(column))
        first_weight[round_, column], stored = stored, stored + len(models[-1])
    return Filler(expansion, np.vstack(models), first_weight, visitor.bounds, visitor.inputs)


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
