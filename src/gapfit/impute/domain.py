"""The numbers that a column could hold: its codes, or else the steps of its scale in its range."""

from dataclasses import dataclass

import numpy as np

from gapfit.support.arrays import Floats

FEW_VALUES = 12
UNSEEN = 0.01  # where the next cell is less likely than this to be new, the values are all known
DIGITS = 5  # of the range: what a fill keeps in a column that was never rounded


@dataclass(frozen=True)
class Domain:
    values: Floats  # the distinct observed ones, in order
    has_codes: bool  # a few values, which repeat
    is_closed: bool  # it holds no other values than these
    decimals: int
    step: float  # such as 1, 0.5 or 1000

    @classmethod
    def of(cls, cells: Floats) -> "Domain":
        """`cells` needs an observed one."""
        values, counts = np.unique(cells[cells == cells], return_counts=True)
        has_codes = len(values) <= FEW_VALUES and counts.mean() >= 1.5
        # The share of values seen once estimates the chance of a new one (Good 1953).
        is_closed = has_codes or np.count_nonzero(counts == 1) < UNSEEN * counts.sum()
        return cls(values, bool(has_codes), bool(is_closed or len(values) == 1), *_scale(values))

    def nearest(self, numbers: Floats) -> Floats:
        if self.is_closed:
            return self.values[np.searchsorted((self.values[1:] + self.values[:-1]) / 2, numbers)]
        return np.clip(self.rounded(numbers), self.values[0], self.values[-1]) + 0.0

    def rounded(self, numbers: Floats) -> Floats:
        return (np.rint(numbers / self.step) * self.step).round(self.decimals) + 0.0


def _scale(values: Floats) -> tuple[int, float]:
    """The decimals that the values have, and the largest step that they all are multiples of."""
    size = max(abs(values[0]), abs(values[-1]))
    # Numbers that were once stored in single precision are only that exact.
    is_single = size < 1e7 and (values.astype(np.float32) == values).all()
    for decimals in range(7 if is_single else 15):
        if size * 10**decimals > 1e12:
            break
        rounded = values.round(decimals).astype(np.float32 if is_single else float)
        if (abs(rounded - values) <= 1e-15 * abs(values)).all():  # 0.1 + 0.2 is 0.3
            steps = np.gcd.reduce(np.rint(values * 10**decimals).astype(np.int64))
            return decimals, max(int(steps), 1) / 10**decimals
    decimals = min(max(DIGITS - int(np.log10(np.ptp(values) or size)), 0), 300)
    return decimals, 10.0**-decimals
