"""A column as it is written."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gapfit.support.arrays import Ints, Mask
from gapfit.tables.cells.numbers import Mark
from gapfit.tables.cells.spelling import GAPS


@dataclass(frozen=True)
class Text:
    """Cells as written. Work is done once for each distinct word, not once for each cell."""

    codes: NDArray[Any]  # each cell's index into `words`
    words: list[str]
    # Words that are levels just as they stand, even if they look like a gap or a number.
    declared: frozenset[str] = frozenset()
    values: Mapping[str, str] = field(default_factory=dict)  # the code behind each value label

    @classmethod
    def of(cls, cells: Any, spell: Callable[[Any], str] = str) -> "Text":
        """From an array or series of anything. Its own gaps become empty words."""

        codes, distinct = pd.factorize(cells)
        words = [spell(value) for value in np.asarray(distinct)]
        if (codes < 0).any():
            return cls(np.where(codes < 0, len(words), codes), [*words, ""])
        return cls(codes, words)

    def __getitem__(self, rows: Mask | Ints) -> "Text":
        codes = self.codes[rows]
        is_used = np.bincount(codes, minlength=len(self.words)) > 0
        if is_used.all():
            return replace(self, codes=codes)
        words = list(compress(self.words, is_used.tolist()))
        return replace(self, codes=(is_used.cumsum() - 1)[codes], words=words)

    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.words))

    def first(self, chosen: Mask) -> tuple[int, str]:
        """The row and the word of the first cell that holds a chosen word."""
        row = int(chosen[self.codes].argmax())
        return row, self.words[self.codes[row]]


Cells: TypeAlias = Text | NDArray[Any]  # the array holds numbers, and NaN for a gap


def spell(value: Any, mark: Mark | None) -> str:
    """A typed cell as a text file would hold it."""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0").replace(".", mark or ".")
    if isinstance(value, timedelta):
        return spell(value / timedelta(days=1), mark)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def typed_cells(cells: NDArray[Any], mark: Mark | None) -> Cells:
    """From an array of Python objects. A duration counts in days."""
    types = set(map(type, cells))
    numbers = cells
    if str in types and types & {float, int}:
        numbers = np.array([np.nan if cell in GAPS else cell for cell in cells], object)
        types = set(map(type, numbers))
    is_long = int in types and any(type(own) is int and abs(own) >= 2**53 for own in numbers)
    if types and types <= {float, int} and not is_long:  # a float would round a long integer
        return numbers.astype(np.float64)
    return Text.of(cells, partial(spell, mark=mark))
