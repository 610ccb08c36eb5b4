"""One special value for every numeric gap; for a category, "missing" as a level of its own."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gapfit.impute import mean
from gapfit.impute.settings import ImputeSettings
from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints

FEW_GAPS = 10
FAR = 4  # standard deviations from the mean


@dataclass(frozen=True)
class Filler(mean.Filler):
    special_value: float = saved("special_value")

    def for_new_rows(self, values: Floats, levels: Ints) -> Self:
        # A model that has not learned that 0 kg stands for a gap takes it for a real weight.
        gaps, (typical, spread) = np.isnan(values).sum(axis=0), mean.typical_values(values, levels)
        is_far = (levels == 0) & (abs(self.constants - typical) > FAR * spread)
        is_untested = gaps < np.where(is_far, FEW_GAPS, 1)
        return replace(self, constants=np.where(is_untested, typical, self.constants))

    def describe(self) -> str:
        return (
            f"A missing number counts as {self.special_value:g}, and a missing category is a "
            "level. A column with too few gaps in training to test that gets its mean or its most "
            "frequent level."
        )


def in_words(settings: ImputeSettings) -> str:
    return f'fill each gap with {settings.special_value:g}, or with the category "missing"'


def fit(values: Floats, levels: Ints, settings: ImputeSettings, seed: int) -> Filler:
    # The index one past a column's last level stands for "missing".
    return Filler(np.where(levels > 0, levels, settings.special_value), settings.special_value)
