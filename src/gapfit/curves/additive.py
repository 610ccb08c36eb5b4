"""A curve for each number, and the few pairs of columns that the evidence supports."""

import math
from dataclasses import dataclass

import numpy as np

from gapfit.curves.directions import directions
from gapfit.curves.linear import Linear
from gapfit.curves.pairs import add_pairs
from gapfit.curves.pool import Pool
from gapfit.curves.recipe import Layout, Recipe
from gapfit.curves.sample import Sample
from gapfit.logistic.settings import TrainSettings
from gapfit.support.arrays import Floats
from gapfit.tables.table import Schema
from gapfit.terms.contract import Rows, Term
from gapfit.terms.curve import Curve
from gapfit.terms.design import Design, parts_of, unscaled_matrix
from gapfit.terms.indicator import Indicator
from gapfit.terms.levels import Levels

KINDS = ("curve", "levels", "value", "indicator")
FIRST_FACTOR = 0.1
USUAL_PAIRS, PAIRS_AT_ONCE = 16, 8


@dataclass(frozen=True)
class Curves:
    schema: Schema
    terms: list[Term]
    scale: Floats  # of each column, so that the ordinary penalty with λ = 1 is the learned prior
    theta: Floats  # the fit to the sample, from which each strategy starts

    @property
    def uses_flags(self) -> bool:
        return any(isinstance(term, Indicator) for term in self.terms)

    def lay_out(self, rows: Rows, columns: list[int], flags: bool) -> Layout:
        usable = set(columns)
        found = [
            self._for_strategy(term, rows, flags) if usable.issuperset(term.sources) else None
            for term in self.terms
        ]
        terms = tuple(term for term in found if term)
        if not terms:
            return Linear(self.schema, standardize=True).lay_out(rows, columns, flags)
        kept = np.repeat([term is not None for term in found], [t.width for t in self.terms])
        x, ones = unscaled_matrix(terms, rows), np.ones(kept.sum())
        center = np.average(x, axis=0, weights=rows.weights).round(6) + 0.0
        design = Design(terms, center, self.scale[kept], ones, ones, 0 * ones)
        return Layout(design, design.scaled(x), 1.0, self.theta[:, np.append(True, kept)])

    def _for_strategy(self, term: Term, rows: Rows, flags: bool) -> Term | None:
        if flags or not isinstance(term, Indicator):
            return term
        # A strategy may make a level of a category's gaps, which then does the flag's work.
        missing = len(self.schema.columns[term.column].levels)
        is_level = missing and (rows.filled[:, term.column] == missing).any()
        return Levels(term.column, (missing,)) if is_level else None


def learn(sample: Sample, settings: TrainSettings) -> Recipe:
    schema, pool = sample.schema, Pool(sample)
    if not (terms := sample.terms(KINDS)):
        return Linear(schema, standardize=True)
    # The more columns there are, the less is expected of each.
    pool.add(terms, [FIRST_FACTOR * min(1, 20 / len(schema.columns))] * len(terms))
    pool.learn(rounds=4)
    room = USUAL_PAIRS if settings.pairs == "auto" else settings.pairs
    for _ in range(max(2, math.ceil(room / PAIRS_AT_ONCE))):
        if not room or not (added := add_pairs(pool, min(room, PAIRS_AT_ONCE))):
            break
        room -= added
        pool.learn(rounds=1)
    # A constrained column keeps its line, with which it can always go the right way.
    held, spans = directions(schema, settings), zip(pool.terms, parts_of(pool.terms), strict=True)
    if lines := [
        part.start for term, part in spans if isinstance(term, Curve) and term.column in held
    ]:
        pool.fit(np.union1d(pool.active, lines))
    is_active = np.isin(np.arange(len(pool.spreads)), pool.active)
    terms = [
        term.keeping(np.flatnonzero(is_active[part]))
        for term, part in zip(pool.terms, parts_of(pool.terms), strict=True)
        if is_active[part].any()
    ]
    scale = np.sqrt(sample.design_effect / pool.variances.by_column[pool.active])
    scale = np.array([float(f"{value:.4g}") for value in scale])  # the same on every processor
    theta = np.column_stack([pool.intercepts, pool.theta[:, pool.active] * scale])
    return Curves(schema, terms, scale, theta)
