"""What two columns do together: products of the centred columns of a term of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints
from gapfit.support.kernels import kernel
from gapfit.tables.table import Schema
from gapfit.terms.contract import Axis, Rows, Term
from gapfit.terms.design import unscaled_matrix


@dataclass(frozen=True)
class Pair(Term):
    KIND = "pair"
    sides: tuple[Term, ...] = saved("sides")  # two
    # These three refer to the columns of both sides, side by side.
    centers: tuple[float, ...] = saved("centers")
    firsts: tuple[int, ...] = saved("firsts")
    seconds: tuple[int, ...] = saved("seconds")

    @classmethod
    def of(cls, a: Term, b: Term, centers: Sequence[float]) -> Self:
        """Every product of a column of `a` and one of `b`."""
        firsts, seconds = zip(*product(range(a.width), range(a.width, len(centers))), strict=True)
        return cls(a.column, (a, b), tuple(map(float, centers)), firsts, seconds)

    @property
    def sources(self) -> tuple[int, ...]:
        return tuple(side.column for side in self.sides)

    @property
    def width(self) -> int:
        return len(self.firsts)

    def keeping(self, places: Ints) -> Self:
        return replace(
            self,
            firsts=tuple(self.firsts[place] for place in places),
            seconds=tuple(self.seconds[place] for place in places),
        )

    def names(self, schema: Schema) -> list[str]:
        names = [name for side in self.sides for name in side.names(schema)]
        return [f"{names[a]} × {names[b]}" for a, b in zip(self.firsts, self.seconds, strict=True)]

    def axes(self, schema: Schema) -> tuple[Axis, ...]:
        return tuple(side.axes(schema)[0] for side in self.sides)

    def at_points(self, schema: Schema) -> Floats:
        a, b = (side.at_points(schema) for side in self.sides)
        centers, firsts, seconds = map(np.array, (self.centers, self.firsts, self.seconds))
        a, b = a[:, firsts] - centers[firsts], b[:, seconds - a.shape[1]] - centers[seconds]
        grid: Floats = a[:, None] * b
        return grid

    @classmethod
    def write(cls, terms: Sequence[Self], rows: Rows, x: Floats, starts: Ints) -> None:
        sides = {
            side: unscaled_matrix([side], rows) for side in {s for t in terms for s in t.sides}
        }
        for term, start in zip(terms, starts, strict=True):
            a, b = (sides[side] for side in term.sides)
            places = np.array([term.firsts, term.seconds])
            _multiply(a, b, np.array(term.centers), places, x, start)


@kernel
def _multiply(a: Floats, b: Floats, centers: Floats, places: Ints, x: Floats, start: int) -> None:
    for i in range(len(x)):
        for j in range(places.shape[1]):
            first, second = places[0, j], places[1, j]
            x[i, start + j] = (a[i, first] - centers[first]) * (
                b[i, second - a.shape[1]] - centers[second]
            )
