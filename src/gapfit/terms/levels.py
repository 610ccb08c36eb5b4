"""A category, one-hot: a column for each level that the training rows have."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.kernels import kernel
from gapfit.tables.table import GAP, Schema
from gapfit.terms.contract import Axis, Rows, Term


@dataclass(frozen=True)
class Levels(Term):
    KIND = "levels"
    levels: tuple[int, ...] = saved("levels")  # one past the column's last stands for a gap

    @property
    def width(self) -> int:
        return len(self.levels)

    def keeping(self, places: Ints) -> Self:
        return replace(self, levels=tuple(self.levels[place] for place in places))

    def names(self, schema: Schema) -> list[str]:
        (names,) = self.axes(schema)
        return [f"{self.label(schema)}={names[level]}" for level in self.levels]

    def axes(self, schema: Schema) -> tuple[Axis, ...]:
        return ([*schema.columns[self.column].levels, GAP],)

    def at_points(self, schema: Schema) -> Floats:
        return 1.0 * np.equal.outer(np.arange(len(self.axes(schema)[0])), self.levels)

    @classmethod
    def learn(cls, schema: Schema, rows: Rows, columns: list[int]) -> list[Self]:
        counts = schema.levels
        is_seen = _seen_levels(rows.filled, counts)
        return [cls(j, tuple(is_seen[j].nonzero()[0].tolist())) for j in columns if counts[j]]

    @classmethod
    def write(cls, terms: Sequence[Self], rows: Rows, x: Floats, starts: Ints) -> None:
        columns = np.array([term.column for term in terms])
        levels = np.array([level for term in terms for level in term.levels], np.int64)
        _one_hot(rows.filled, columns, np.array([term.width for term in terms]), levels, x, starts)


@kernel
def _seen_levels(filled: Floats, counts: Ints) -> Mask:
    is_seen = np.zeros((len(counts), max(counts) + 1), np.bool_)
    for i in range(len(filled)):
        for j in range(len(counts)):
            if counts[j]:
                is_seen[j, int(filled[i, j])] = True
    return is_seen


@kernel
def _one_hot(
    filled: Floats, columns: Ints, widths: Ints, levels: Ints, x: Floats, starts: Ints
) -> None:
    for i in range(len(x)):
        first = 0
        for term in range(len(columns)):
            for place in range(widths[term]):
                x[i, starts[term] + place] = filled[i, columns[term]] == levels[first + place]
            first += widths[term]
