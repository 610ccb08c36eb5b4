"""What every kind of term promises.

A term is a group of the design matrix's columns. Its kind is a subclass of `Term` in a module of
its own. Its fields are plain arrays and numbers, because they are saved with the model.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import ClassVar, NamedTuple, Self

import numpy as np

from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.kernels import kernel
from gapfit.tables.table import Schema

Axis = list[float] | list[str]


class Rows(NamedTuple):
    """The same rows twice: as they came, and with their gaps filled."""

    values: Floats
    filled: Floats
    weights: Floats | None = None  # of training rows

    def take(self, rows: Ints | slice) -> "Rows":
        weights = None if self.weights is None else self.weights[rows]
        return Rows(self.values[rows], self.filled[rows], weights)


@dataclass(frozen=True)
class Term(ABC):
    KIND: ClassVar[str]  # the name of its module and class, in lower case
    IS_NUMBER: ClassVar[bool] = False  # a number is standardised; a level or a flag is not

    column: int = saved("column")

    @property
    def sources(self) -> tuple[int, ...]:
        """The table's columns that it is computed from."""
        return (self.column,)

    @property
    def width(self) -> int:
        return 1

    def axes(self, schema: Schema) -> tuple[Axis, ...]:
        """For each source, the points that describe the term: numbers, or the names of levels."""
        return ([1.0],)

    def at_points(self, schema: Schema) -> Floats:
        """Its columns at those points, as (*points of each axis, width)."""
        return np.eye(self.width)

    def label(self, schema: Schema) -> str:
        return " × ".join(schema.columns[source].name for source in self.sources)

    def keeping(self, places: Ints) -> Self:
        """The term with only these of its columns, of which there is at least one."""
        return self

    @abstractmethod
    def names(self, schema: Schema) -> list[str]:
        """A name for each of its columns."""

    @classmethod
    def learn(cls, schema: Schema, rows: Rows, columns: list[int]) -> list[Self]:
        """The terms of this kind that the training rows call for in `columns`, without labels."""
        return []

    @classmethod
    @abstractmethod
    def write(cls, terms: Sequence[Self], rows: Rows, x: Floats, starts: Ints) -> None:
        """Put each term into the zeros of `x`, from its start on. All at once, for speed."""

    @staticmethod
    def of_kind(kind: str) -> type["Term"]:
        found: type[Term] = getattr(import_module(f"gapfit.terms.{kind}"), kind.title())
        return found


@kernel
def copy_columns(source: Floats | Mask, columns: Ints, x: Floats, places: Ints) -> None:
    for i in range(len(x)):
        for j in range(len(columns)):
            x[i, places[j]] = source[i, columns[j]]
