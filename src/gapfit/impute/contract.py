"""What every strategy promises.

A strategy is a module with a dataclass `Filler`, `fit(values, levels, settings, seed)`, which
returns one, and `in_words(settings)`, which says what to do, as in "fill each gap with ...".
`values` holds numbers and level indices, with NaN for a gap, and `levels` each column's number of
levels, 0 for a numeric one.

A strategy never sees the label. Its filler leaves observed cells alone, fills a category only with
a level, and gives a row the same answer alone or in a batch. The filler's fields are plain arrays
and numbers, because they are saved with the model.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import ClassVar, Self

import numpy as np

from gapfit.impute.settings import METHODS, ImputeSettings
from gapfit.support.arrays import Floats, Ints, Mask


class BaseFiller(ABC):
    holds_rows: ClassVar[bool] = False  # whether a saved model would give training rows away
    can_be_saved: ClassVar[bool] = True

    @abstractmethod
    def fill(self, values: Floats) -> Floats:
        """A copy of `values` without gaps."""

    @abstractmethod
    def describe(self) -> str:
        """One sentence for the model card."""

    def fill_without(self, values: Floats, unseen: Sequence[int]) -> Floats:
        """`fill`, such that no fill depends on what the `unseen` columns hold."""
        if not unseen:
            return self.fill(values)
        filled, rows = values.copy(), np.flatnonzero(np.isnan(values).any(axis=1))
        if len(rows):
            shown = values[rows]
            shown[:, unseen] = np.nan
            filled[rows] = np.where(np.isnan(values[rows]), self.fill(shown), values[rows])
        return filled

    def for_new_rows(self, values: Floats, levels: Ints) -> Self:
        """The filler to hand over, once `values`, the whole training table, has been seen."""
        return self

    def usable(self, values: Floats) -> tuple[Mask, Mask]:
        """The rows and the columns of `values` that a model should be fitted on."""
        return np.ones(values.shape[0], bool), np.ones(values.shape[1], bool)


def strategy(method: str) -> ModuleType:
    return import_module(f"gapfit.impute.{method}")


def filler_class(method: str) -> type[BaseFiller]:
    filler: type[BaseFiller] = strategy(method if method in METHODS else "custom").Filler
    return filler


def in_words(method: str, settings: ImputeSettings) -> str:
    """What the strategy does, as advice that can follow "you should"."""
    if method not in METHODS:
        return f"fill the gaps with your own transformer, {method}"
    return str(strategy(method).in_words(settings))


def fit_filler(
    method: str, values: Floats, levels: Ints, settings: ImputeSettings, seed: int = 0
) -> BaseFiller:
    fit = strategy(method).fit if method in METHODS else partial(strategy("custom").fit, method)
    filler: BaseFiller = fit(values, levels, settings, seed)
    return filler
