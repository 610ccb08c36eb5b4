"""One form for every rule: a weighted sum of a row's cells stays between two bounds.

total = a + b           a + b − total = 0
bmi = weight / height²  log weight − 2 log height − log bmi = constant
start ≤ end             start − end ≤ 0
no pill, no years       [pill is 0] − [years is 0] ≤ 0
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gapfit.support.arrays import Floats, Mask

SURE = 12.0  # −log of the chance that a table shows any rule of one kind by luck


@dataclass(frozen=True)
class Part:
    column: int
    weight: float
    is_log: bool = False
    # With either of these it is a test: 1 for a cell among the values, or in the range; else 0.
    among: tuple[float, ...] = ()
    within: tuple[float, float] | None = None

    @property
    def is_test(self) -> bool:
        return bool(self.among or self.within)

    def of(self, cells: Floats) -> Floats:
        """NaN for a gap, and for a number that has no logarithm."""
        if self.is_test:
            low, high = self.within or (np.inf, -np.inf)
            passes = np.isin(cells, self.among) | (low <= cells) & (cells <= high)
            cells = np.where(np.isnan(cells), np.nan, passes)
        elif self.is_log:
            cells = np.log(np.where(cells > 0, cells, np.nan))
        return self.weight * cells

    def cell(self, share: Floats) -> Floats:
        """The inverse of `of`. For a test, it gives the 1 or the 0."""
        return np.exp(np.minimum(share / self.weight, 700)) if self.is_log else share / self.weight


@dataclass(frozen=True)
class Rule:
    kind: Literal["equation", "order", "implication", "equivalence", "not applicable"]
    parts: tuple[Part, ...]
    low: float = -np.inf
    high: float = 0.0

    @property
    def columns(self) -> list[int]:
        return [part.column for part in self.parts]

    def sums(self, values: Floats) -> Floats:
        """NaN for a row of which it says nothing."""
        return np.asarray(np.sum([part.of(values[:, part.column]) for part in self.parts], axis=0))

    def holds(self, values: Floats) -> bool:
        sums = self.sums(values)
        return not ((sums < self.low) | (sums > self.high)).any()


def is_sure(evidence: float | Floats, candidates: int) -> Mask:
    """`evidence` is −log of the chance that one of so many candidates holds by luck."""
    return np.asarray(evidence > SURE + np.log(max(candidates, 1)))
