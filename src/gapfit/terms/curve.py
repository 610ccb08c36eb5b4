"""A numeric column as a curve: straight between knots, and flat beyond the first and the last.

Its columns are basis functions, which go by number. 0 is a straight line. k > 0 is a cosine over
the knots' ranks that rises or falls k times, so a smooth curve needs only the first few, and all
can take any shape. −1, −2, ... are peaks at the first, second, ... knot, for a value that very many
rows share, such as 0 for "none".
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

FEWEST_KNOTS, MOST_KNOTS, MOST_KNOTS_IN_ALL = 3, 32, 2000
TAIL = 0.003  # the share of a column, at each end, that lies beyond the knots


@dataclass(frozen=True)
class Curve(Term):
    KIND, IS_NUMBER = "curve", True
    knots: tuple[float, ...] = saved("knots")
    basis: tuple[int, ...] = saved("waves")

    @property
    def width(self) -> int:
        return len(self.basis)

    def keeping(self, places: Ints) -> Self:
        return replace(self, basis=tuple(self.basis[place] for place in places))

    def names(self, schema: Schema) -> list[str]:
        def name(function: int) -> str:
            if function < 0:
                return f"peak at {self.knots[-1 - function]:g}"
            return f"wave {function}" if function else "line"

        return [f"{self.label(schema)} ({name(function)})" for function in self.basis]

    def axes(self, schema: Schema) -> tuple[Axis, ...]:
        return (list(self.knots),)

    def at_points(self, schema: Schema) -> Floats:
        return self._arrays[1]

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats]:
        """The knots, and each basis function's height at each."""
        knots, heights = np.array(self.knots), _heights(len(self.knots)).copy()
        heights[:, 0] = (knots - knots[0]) / (knots[-1] - knots[0])
        return knots, heights.take(self.basis, axis=1)

    @classmethod
    def learn(cls, schema: Schema, rows: Rows, columns: list[int]) -> list[Self]:
        weights = np.ones(len(rows.values)) if rows.weights is None else rows.weights
        numbers = [column for column in columns if not schema.columns[column].levels]
        count = min(round(weights.sum() ** 0.45), MOST_KNOTS_IN_ALL // max(len(numbers), 1))
        count, curves = min(max(count, FEWEST_KNOTS), MOST_KNOTS), []
        for column in numbers:
            order = rows.values[:, column].argsort()  # gaps come last
            knots, shares = _knots(rows.values[order, column], weights[order], count)
            basis = list(range(len(knots) if len(knots) > 2 else 1))
            if len(knots) > 3 and shares.max() > min(3 / len(knots), 0.5):
                peak = int(shares.argmax())
                # A doubtful value has a term of its own.
                basis += [] if knots[peak] in schema.columns[column].doubtful else [-1 - peak]
            if len(knots) > 1:
                curves.append(cls(column, tuple(knots.tolist()), tuple(basis)))
        return curves

    @classmethod
    def write(cls, terms: Sequence[Self], rows: Rows, x: Floats, starts: Ints) -> None:
        for term, start in zip(terms, starts.tolist(), strict=True):
            _interpolate(rows.filled, term.column, *term._arrays, x, start)


@cache
def _heights(count: int) -> Floats:
    """The cosines at `count` knots, and then the peaks, in the order of the basis functions."""
    cosines = np.cos(np.pi * np.outer(np.arange(count) + 0.5, np.arange(count)) / count)
    return np.hstack([cosines, np.eye(count)[:, ::-1]])


@kernel
def _knots(rising: Floats, weights: Floats, count: int) -> tuple[Floats, Floats]:
    """Knots, and the share of the rows that lie exactly on each.

    They are spread half by rows and half by distinct values, so that no common value takes all.
    """
    values, shares, distinct = np.empty(len(rising)), np.zeros(len(rising)), 0
    total = 0.0
    for i in range(len(rising)):
        if rising[i] == rising[i]:
            if not distinct or rising[i] > values[distinct - 1]:
                values[distinct] = rising[i]
                distinct += 1
            shares[distinct - 1] += weights[i]
            total += weights[i]
    reached, passed, kept = 0.0, 0.0, 0
    for i in range(distinct):
        reached += (shares[i] / total + 1 / distinct) / 2
        due = min(np.floor((reached - TAIL) / (1 - 2 * TAIL) * (count - 1) + 1e-9) + 1, count)
        if due > passed or distinct <= count:
            values[kept], shares[kept] = values[i], shares[i] / total
            passed, kept = due, kept + 1
    return values[:kept], shares[:kept]


@kernel
def _interpolate(
    filled: Floats, column: int, knots: Floats, heights: Floats, x: Floats, start: int
) -> None:
    for i in range(len(x)):
        value, left = min(max(filled[i, column], knots[0]), knots[-1]), 0
        for knot in range(1, len(knots) - 1):
            left += value >= knots[knot]
        share = (value - knots[left]) / (knots[left + 1] - knots[left])
        below, above, out = heights[left], heights[left + 1], x[i, start:]
        for j in range(len(below)):
            out[j] = below[j] + share * (above[j] - below[j])
