"""One special value for every numeric gap; for a category, "missing" as a level of its own."""

from dataclasses import dataclass

import numpy as np

from gapfit.impute import mean
from gapfit.impute.settings import ImputeSettings
from gapfit.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Filler(mean.Filler):
    special_value: float

    def describe(self) -> str:
        return f"A missing number counts as {self.special_value:g}; a missing category is a level."


def fit(values: Floats, levels: Ints, settings: ImputeSettings, seed: int) -> Filler:
    # The index one past a column's last level stands for "missing".
    return Filler(np.where(levels > 0, levels, settings.special_value), settings.special_value)
