"""The user's own scikit-learn transformer, held to the contract of the other strategies."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gapfit.impute.contract import BaseFiller
from gapfit.impute.mean import typical_values
from gapfit.impute.settings import ImputeSettings
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.custom import blamed, build
from gapfit.support.errors import InputError


@dataclass(frozen=True)
class Filler(BaseFiller):
    name: str
    transformer: Any
    levels: Ints
    typical: Floats
    columns: Mask  # those with an observed cell: scikit-learn's imputers would drop the others
    scales: dict[int, Floats]  # for each column that comes back rescaled: its values after, before

    can_be_saved = False

    def fill(self, values: Floats) -> Floats:
        output = _transform(self.name, self.transformer, values[:, self.columns])
        for column, (after, before) in self.scales.items():
            output[:, column] = np.interp(output[:, column], after, before)
        filled = np.tile(self.typical, (len(values), 1))
        filled[:, self.columns] = output
        # It saw a category as level numbers, and may have averaged them.
        filled = np.where(self.levels > 0, filled.round().clip(0, self.levels - 1), filled)
        return np.where(np.isnan(values), filled, values)

    def describe(self) -> str:
        return f"Gaps are filled by your own transformer, {self.name}."


def fit(name: str, values: Floats, levels: Ints, settings: ImputeSettings, seed: int) -> Filler:
    path, columns = f"impute.custom.{name}", np.asarray(~np.isnan(values).all(axis=0))
    transformer, given = build(path, settings.custom[name], seed), values[:, columns]
    with blamed(path):
        transformer.fit(given.copy())
    scales = _scales(name, given, _transform(name, transformer, given.copy()))
    return Filler(name, transformer, levels, typical_values(values, levels)[0], columns, scales)


def _transform(name: str, transformer: Any, values: Floats) -> Floats:
    with blamed(f"impute.custom.{name}"):
        output = np.array(transformer.transform(values), np.float64)
    if output.shape != values.shape:
        raise InputError(
            f"impute.custom.{name} turns a table of shape {values.shape} into one of "
            f"{output.shape}. It must only fill the gaps. For was-missing columns, set "
            "impute.indicator."
        )
    if not np.isfinite(output).all():
        raise InputError(f"impute.custom.{name} leaves gaps. Make it fill every NaN with a number.")
    return output


def _scales(name: str, given: Floats, output: Floats) -> dict[int, Floats]:
    """How to undo a scaler, such as the one that belongs before a nearest-neighbour imputer."""
    scales = {}
    for column in range(given.shape[1]):
        rows = np.argsort(given[:, column])[: np.count_nonzero(~np.isnan(given[:, column]))]
        before, after = given[rows, column], output[rows, column]
        if np.allclose(before, after, rtol=1e-5, atol=0):
            continue
        if (np.diff(after) < -1e-6 * np.ptp(after)).any():
            raise InputError(
                f"impute.custom.{name} changes observed cells, or the order of the columns. "
                "It must only fill the gaps, and may rescale a column."
            )
        scales[column] = np.array([after, before])
    return scales
