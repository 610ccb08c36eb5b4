"""A column's mean, or its most frequent level."""

from dataclasses import dataclass

import numpy as np

from gapfit.impute.contract import BaseFiller
from gapfit.impute.settings import ImputeSettings
from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints
from gapfit.support.kernels import column_moments, kernel
from gapfit.support.threads import for_pieces


@dataclass(frozen=True)
class Filler(BaseFiller):
    constants: Floats = saved("fill_values")

    def fill(self, values: Floats) -> Floats:
        filled = np.empty_like(values)
        for_pieces(lambda rows: _fill(values[rows], self.constants, filled[rows]), *values.shape)
        return filled

    def describe(self) -> str:
        return "A gap takes its column's mean, or its most frequent level, in the training rows."


def in_words(settings: ImputeSettings) -> str:
    return "fill each gap with its column's mean or commonest value"


def fit(values: Floats, levels: Ints, settings: ImputeSettings, seed: int) -> Filler:
    return Filler(typical_values(values, levels)[0])


def typical_values(values: Floats, levels: Ints) -> tuple[Floats, Floats]:
    """Each column's mean or most frequent level, and its spread."""
    _, typical, spread = column_moments(values)
    for column in np.flatnonzero(levels):
        cells = values[:, column]
        typical[column] = np.bincount(cells[cells == cells].astype(int), minlength=1).argmax()
    return typical, spread


@kernel
def _fill(values: Floats, constants: Floats, filled: Floats) -> None:
    for i in range(len(values)):
        for j in range(len(constants)):
            value, constant = values[i, j], constants[j]
            filled[i, j] = value if value == value else constant
