"""What every form promises.

The form "linear" is `linear.py`, and "curves" is `additive.py`. Each has `KINDS`, the kinds of term
that it gives single columns, and `learn(sample, settings)`, which returns a `Recipe`. That is the
slow part, so it happens once a split, and all strategies share it.
"""

from typing import NamedTuple, Protocol

from gapfit.support.arrays import Floats
from gapfit.terms.contract import Rows
from gapfit.terms.design import Design


class Layout(NamedTuple):
    design: Design
    x: Floats  # the training rows' matrix
    l2: float | None = None  # what `l2: auto` means, if the form knows
    start: Floats | None = None  # a θ near the optimum


class Recipe(Protocol):
    @property
    def uses_flags(self) -> bool:
        """If not, a strategy fits the same with was-missing flags as without."""

    def lay_out(self, rows: Rows, columns: list[int], flags: bool) -> Layout:
        """The design for the rows and columns that a strategy keeps, as it has filled them."""
