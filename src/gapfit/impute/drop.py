"""Drop the emptiest columns, then the incomplete training rows.

New rows cannot be dropped, so they are filled through the mean. So is a suspected code for a gap,
which may be a measurement.
"""

from dataclasses import dataclass

import numpy as np

from gapfit.impute import mean
from gapfit.impute.settings import ImputeSettings
from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.tables.tagged import is_plain_gap


@dataclass(frozen=True)
class Filler(mean.Filler):
    kept: Mask = saved("kept_columns")

    def usable(self, values: Floats) -> tuple[Mask, Mask]:
        return ~np.asarray((is_plain_gap(values) & self.kept).any(axis=1)), self.kept

    def describe(self) -> str:
        return (
            f"The model was fitted on the complete rows of {self.kept.sum()} of {len(self.kept)} "
            "columns. A gap in a new row takes its column's mean or most frequent level."
        )


def in_words(settings: ImputeSettings) -> str:
    return (
        f"leave out the columns with over {settings.max_column_missing:.0%} gaps, "
        "then the incomplete rows"
    )


def fit(values: Floats, levels: Ints, settings: ImputeSettings, seed: int) -> Filler:
    kept = is_plain_gap(values).mean(axis=0) <= settings.max_column_missing
    return Filler(mean.typical_values(values, levels)[0], kept)
