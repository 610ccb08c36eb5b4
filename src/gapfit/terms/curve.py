"""A numeric column as a curve: straight between knots, and flat beyond the first and the last.

Its columns are waves. Wave 0 is a straight line. Wave k is a cosine over the knots' ranks that
rises or falls k times, so a smooth curve needs only the first few, and all can take any shape.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

import numpy as np

from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints
from gapfit.support.kernels import kernel
from gapfit.tables.table import Schema
from gapfit.terms.contract import Axis, Rows, Term

FEWEST_KNOTS, MOST_KNOTS = 5, 24
POWER = 0.4
TAIL = 0.003  # the share of a column, at each end, that lies beyond the knots


@dataclass(frozen=True)
class Curve(Term):
    KIND = "curve"
    points: tuple[float, ...] = saved("knots")
    waves: tuple[int, ...] = saved("waves")

    @property
    def width(self) -> int:
        return len(self.waves)

    @cached_property
    def knots(self) -> tuple[Floats, ...]:
        return (np.array(self.points),)

    @cached_property
    def basis(self) -> Floats:
        """(knots, waves): each wave's height at each knot."""
        (knots,), basis = self.knots, _cosines(len(self.points)).copy()
        basis[:, 0] = (knots - knots[0]) / (knots[-1] - knots[0])
        return basis.take(self.waves, axis=1)

    def keeping(self, places: Ints) -> Self:
        return replace(self, waves=tuple(self.waves[place] for place in places))

    def names(self, schema: Schema) -> list[str]:
        label = self.label(schema)
        return [f"{label} (wave {wave})" if wave else f"{label} (line)" for wave in self.waves]

    def axes(self, schema: Schema) -> tuple[Axis, ...]:
        return (list(self.points),)

    def at_points(self, schema: Schema) -> Floats:
        return self.basis

    @classmethod
    def learn(cls, schema: Schema, rows: Rows, columns: list[int]) -> list[Self]:
        weights = np.ones(len(rows.values)) if rows.weights is None else rows.weights
        count = min(max(round(weights.sum() ** POWER), FEWEST_KNOTS), MOST_KNOTS)
        curves = []
        for column in (column for column in columns if not schema.columns[column].levels):
            order = rows.values[:, column].argsort()  # gaps come last
            knots = _knots(rows.values[order, column], weights[order], count).tolist()
            if len(knots) > 1:
                waves = range(len(knots) if len(knots) > 2 else 1)
                curves.append(cls(column, tuple(knots), tuple(waves)))
        return curves

    @classmethod
    def write(cls, terms: Sequence[Self], rows: Rows, x: Floats, starts: Ints) -> None:
        for term, start in zip(terms, starts, strict=True):
            _interpolate(rows.filled, term.column, term.knots[0], term.basis, x, start)


@cache
def _cosines(count: int) -> Floats:
    return np.cos(np.pi * np.outer(np.arange(count) + 0.5, np.arange(count)) / count)


@kernel
def _knots(rising: Floats, weights: Floats, count: int) -> Floats:
    """Spread half by rows and half by distinct values, so that no common value takes them all."""
    values, shares, distinct = np.empty(len(rising)), np.zeros(len(rising)), 0
    for i in range(len(rising)):
        if rising[i] == rising[i]:
            if not distinct or rising[i] > values[distinct - 1]:
                values[distinct] = rising[i]
                distinct += 1
            shares[distinct - 1] += weights[i]
    if distinct <= count:
        return values[:distinct]
    total, reached, passed, kept = shares.sum(), 0.0, 0, 0
    for i in range(distinct):
        reached += (shares[i] / total + 1 / distinct) / 2
        due = min(np.floor((reached - TAIL) / (1 - 2 * TAIL) * (count - 1) + 1e-9) + 1, count)
        if due > passed:
            values[kept], passed, kept = values[i], int(due), kept + 1
    return values[:kept]


@kernel
def _interpolate(
    filled: Floats, column: int, knots: Floats, basis: Floats, x: Floats, start: int
) -> None:
    for i in range(len(x)):
        value, left = min(max(filled[i, column], knots[0]), knots[-1]), 0
        for knot in range(1, len(knots) - 1):
            left += value >= knots[knot]
        share = (value - knots[left]) / (knots[left + 1] - knots[left])
        below, above, out = basis[left], basis[left + 1], x[i, start:]
        for j in range(len(below)):
            out[j] = below[j] + share * (above[j] - below[j])
