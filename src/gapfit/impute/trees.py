"""A forest for each column, blended with the linear prediction of `model`.

The trees see the other columns twice: with their gaps, and as `model` fills them. Each column's
blend is the one that best recovers its observed cells while they are hidden (stacking, Breiman
1996), and is the mean or the commonest level if nothing beats that.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.optimize import nnls

from gapfit.impute import model
from gapfit.impute.contract import BaseFiller
from gapfit.impute.hiding import ROUNDS, Hidden, Hider
from gapfit.impute.learners.forest import Forest, Singles, grow
from gapfit.impute.learners.linear import Expansion
from gapfit.impute.learners.visits import DECIMALS
from gapfit.impute.settings import ImputeSettings
from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints
from gapfit.support.threads import for_pieces, parallel_map

MOST_PASSES = 256  # a wider table has several columns hidden at once
LONE_GAPS = 10  # expected in new rows, beside gaps like those of the training rows
USUAL_BLEND = np.array([0.7, 0.3])  # of trees and linear model
USUAL_BLEND_ROWS = 30  # the evidence that this counts for


@dataclass(frozen=True)
class ColumnModel:
    """One column's prediction: `base`, moved towards the forest's and the linear one."""

    column: int = saved("column")
    sources: Ints = saved("sources")  # the columns of the expanded table that the forest reads
    forest: Forest | None = saved("forest")
    base: Floats = saved("base")  # 0 for a standardised number, or each level's share
    blend: Floats = saved("blend")  # the forest's weight and the linear model's

    def combine(self, expansion: Expansion, by_forest: Floats, by_linear: Floats) -> Floats:
        """Level indices, or numbers in the column's own units."""
        mixed = self.base + self.blend[0] * (by_forest - self.base)
        mixed = (mixed + self.blend[1] * (by_linear - self.base)).round(DECIMALS)
        if expansion.levels[self.column]:
            return np.asarray(mixed.argmax(axis=1), np.float64)
        return np.asarray(
            mixed[:, 0] * expansion.spread[self.column] + expansion.typical[self.column]
        )


@dataclass(frozen=True)
class Filler(BaseFiller):
    linear: model.Filler = saved("linear")
    predictors: tuple[ColumnModel, ...] = saved("predictors")

    def fill(self, values: Floats) -> Floats:
        filled, expansion = np.empty_like(values), self.linear.expansion

        def piece(rows: slice) -> None:
            own, result = values[rows], self.linear.fill(values[rows])
            z = expansion.expand(result)
            for predictor in self.predictors:
                column, sources = predictor.column, predictor.sources
                if not len(gaps := np.flatnonzero(np.isnan(own[:, column]))):
                    continue
                by_forest = by_linear = self.linear.expected(z[gaps], column)
                if predictor.forest:
                    features = _features(expansion, own[gaps], z[gaps], sources)
                    by_forest = predictor.forest.predict(features, expansion.levels[column])
                result[gaps, column] = predictor.combine(expansion, by_forest, by_linear)
            filled[rows] = result

        for_pieces(piece, len(values), int(expansion.starts[-1]) // 4)
        return filled

    def describe(self) -> str:
        return (
            "A gap is predicted from the row's other columns, by a forest of randomised trees "
            "blended with a linear model."
        )


@dataclass(frozen=True)
class Recovery:
    """Observed cells of a column, and how they were predicted while they were hidden."""

    truth: Floats
    predicted: Floats


def in_words(settings: ImputeSettings) -> str:
    return "predict each gap from the row's other columns, with decision trees"


def fit(values: Floats, levels: Ints, settings: ImputeSettings, seed: int) -> Filler:
    return learn(values, levels, range(len(levels)), seed, LONE_GAPS)[0]


def learn(
    values: Floats, levels: Ints, columns: Sequence[int], seed: int, lone_gaps: int = 0
) -> tuple[Filler, list[Recovery]]:
    """A filler with a predictor for each of `columns` that has a cell, and each one's trial."""
    expansion = Expansion.of(values, levels)
    linear = model.fit_expanded(values, expansion, ROUNDS, seed)
    hider = Hider(values, expansion, seed, lone_gaps)

    def one_pass(together: Sequence[int]) -> list[tuple[ColumnModel, Recovery]]:
        random = np.random.default_rng([seed, together[0]])
        return [_learn_column(linear, hidden, random) for hidden in hider.hide(together, random)]

    passes = [columns[start::MOST_PASSES] for start in range(min(len(columns), MOST_PASSES))]
    learned = chain.from_iterable(parallel_map(one_pass, passes, 10 * values.size))
    pairs = sorted(learned, key=lambda pair: pair[0].column)
    return Filler(linear, tuple(pair[0] for pair in pairs)), [pair[1] for pair in pairs]


def _features(expansion: Expansion, values: Floats, z: Floats, sources: Ints) -> Singles:
    filled = z[:, sources].round(4).astype(np.float32)
    with_gaps = np.where(np.isnan(values[:, expansion.owners[sources]]), np.float32(np.nan), filled)
    return np.ascontiguousarray(np.hstack([with_gaps, filled]))


def _learn_column(
    linear: model.Filler, hidden: Hidden, random: np.random.Generator
) -> tuple[ColumnModel, Recovery]:
    expansion, column, cells, tried = linear.expansion, hidden.column, hidden.cells, hidden.is_alike
    levels, sources = int(expansion.levels[column]), linear.sources(column)
    if levels:
        target, wanted = cells, np.eye(levels)[cells.astype(int)]
        base = wanted.mean(axis=0)
    else:
        target = ((cells - expansion.typical[column]) / expansion.spread[column]).round(DECIMALS)
        wanted, base = target[:, None], np.zeros(1)
    truth, by_linear = cells[tried], hidden.by_linear[tried]
    plain = ColumnModel(column, sources[:0], None, base, np.zeros(2))
    by_plain = plain.combine(expansion, by_linear, by_linear)
    if not len(sources) or not error(truth, by_plain, levels):
        return plain, Recovery(truth, by_plain)
    features = _features(expansion, hidden.values, hidden.z, sources)
    forest, by_forest = grow(features, target, levels, random)
    blend = _blend(wanted[tried] - base, by_forest[tried] - base, by_linear - base)
    best = ColumnModel(column, sources, forest if blend[0] else None, base, blend)
    by_best = best.combine(expansion, by_forest[tried], by_linear)
    # The blend's two weights were fitted to these cells, which is worth a gain of 2/n by chance.
    if error(truth, by_best, levels) * (1.005 + 2 / len(truth)) < error(truth, by_plain, levels):
        return best, Recovery(truth, by_best)
    return plain, Recovery(truth, by_plain)


def _blend(wanted: Floats, by_forest: Floats, by_linear: Floats) -> Floats:
    """Least squares, drawn towards the usual blend. The weights add up to 1 at most."""
    offered, target = np.column_stack([by_forest.ravel(), by_linear.ravel()]), wanted.ravel()
    shrinkage = np.sqrt(USUAL_BLEND_ROWS * np.mean((target - offered @ USUAL_BLEND) ** 2) + 1e-12)
    weights = nnls(
        np.vstack([offered, shrinkage * np.eye(2)]), np.append(target, shrinkage * USUAL_BLEND)
    )[0]
    return np.asarray(weights / max(weights.sum(), 1)).round(2)


def error(truth: Floats, predicted: Floats, levels: int) -> float:
    """The share of wrong levels, or the root mean square error of numbers."""
    return float(
        np.mean(truth != predicted) if levels else np.sqrt(np.mean((truth - predicted) ** 2))
    )
