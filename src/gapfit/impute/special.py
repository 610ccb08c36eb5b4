"""One special value for every numeric gap; for a category, "missing" as a level of its own."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gapfit.impute import mean
from gapfit.impute.settings import ImputeSettings
from gapfit.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Filler(mean.Filler):
    special_value: float

    def for_new_rows(self, values: Floats, levels: Ints) -> Self:
        # In a column that had no gaps, nothing has learned or tested what the special value means.
        # A weight of 0 kg would give a confident, wrong answer.
        had_gaps, (typical, _) = np.isnan(values).any(axis=0), mean.typical_values(values, levels)
        return replace(self, constants=np.where(had_gaps, self.constants, typical))

    def describe(self) -> str:
        return (
            f"A missing number counts as {self.special_value:g}, and a missing category is a "
            "level. A column that had no gaps in training gets its mean or most frequent level."
        )


def fit(values: Floats, levels: Ints, settings: ImputeSettings, seed: int) -> Filler:
    # The index one past a column's last level stands for "missing".
    return Filler(np.where(levels > 0, levels, settings.special_value), settings.special_value)
