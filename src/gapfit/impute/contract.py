"""What every strategy promises.

A strategy is a module with a dataclass `Filler` and `fit(values, levels, settings, seed)`, which
returns one. `values` holds numbers and level indices, with NaN for a gap, and `levels` each
column's number of levels, 0 for a numeric one. A strategy never sees the label. Its filler leaves
observed cells alone, fills a category only with a level, and gives a row the same answer alone or
in a batch. The filler's fields are plain arrays and numbers, because they are saved with the model.
"""

from abc import ABC, abstractmethod
from importlib import import_module
from types import ModuleType
from typing import Self

import numpy as np

from gapfit.impute.settings import ImputeSettings
from gapfit.support.arrays import Floats, Ints, Mask


class BaseFiller(ABC):
    @abstractmethod
    def fill(self, values: Floats) -> Floats:
        """A copy of `values` without gaps."""

    @abstractmethod
    def describe(self) -> str:
        """One sentence for the model card."""

    def for_new_rows(self, values: Floats, levels: Ints) -> Self:
        """The filler to hand over, once `values`, the whole training table, has been seen."""
        return self

    def usable(self, values: Floats) -> tuple[Mask, Mask]:
        """The rows and the columns of `values` that a model should be fitted on."""
        return np.ones(values.shape[0], bool), np.ones(values.shape[1], bool)


def strategy(method: str) -> ModuleType:
    return import_module(f"gapfit.impute.{method}")


def fit_filler(
    method: str, values: Floats, levels: Ints, settings: ImputeSettings, seed: int = 0
) -> BaseFiller:
    filler: BaseFiller = strategy(method).fit(values, levels, settings, seed)
    return filler
