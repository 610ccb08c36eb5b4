"""Columns that name a case, and so tell which rows belong together.

Rows that share a measurement are hardly more alike than rows of neighbouring values. Rows that
share an identifier are.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.tables.checks.names import says_identifier, says_person

FEWEST_VALUES = 20
FEW_ROWS = 20  # a value: new rows come from the same few stores, but from new patients
MOST_PAIRS = 2000
_CODE = re.compile(r"(?=.*\d{3})(?=.*[a-z]|.{8})\S+|(?=.*\d)[\da-f-]{8,}")  # S0001, or a hash


@dataclass(frozen=True)
class Key:
    """A column of whole numbers, or of indices into its `words`."""

    name: str
    cells: Floats
    words: Sequence[str] = ()

    @cached_property
    def tally(self) -> tuple[Floats, Ints]:
        """Each value and its rows, but for a placeholder: one that far more rows have."""
        values, sizes = np.unique(self.cells[~np.isnan(self.cells)], return_counts=True)
        is_own = (sizes < sizes.max()) | (sizes <= max(4 * np.median(sizes), 0.05 * sizes.sum()))
        return values[is_own], sizes[is_own]

    @cached_property
    def is_assigned(self) -> bool:
        """Whether its name, its spelling or a lack of chance repeats shows it to be handed out."""
        values, sizes = self.tally
        count, rows = len(values), sizes.sum()
        if says_person(self.name) and count >= (10 if says_identifier(self.name[-2:]) else 20):
            return True
        if says_identifier(self.name) and (count == rows or _are_many(count, rows)):
            return True
        if self.words:
            is_code = [bool(_CODE.fullmatch(word)) for word in self.words[:200]]
            return _are_many(count, rows) and sum(is_code) > 0.9 * len(is_code)
        low, lower, upper, high = values[np.multiply([0.1, 0.25, 0.75, 0.9], count).astype(int)]
        if low >= 1e8 and high < 10 * low and (values % 10).any():  # as are account numbers
            return _are_many(count, rows)
        by_chance = rows * (rows - 1) / 2 / max(2 * (upper - lower), count)  # pairs of equal cells
        is_unique = count > rows / 2 and by_chance > 7 + 5 * (sizes @ (sizes - 1))
        return bool(is_unique or (count == rows and self.is_serial))

    @property
    def is_serial(self) -> bool:
        """Whether next to no number is skipped."""
        values = self.tally[0]
        return not self.words and (np.diff(values) == 1).mean() >= 0.95

    @property
    def is_mostly_different(self) -> bool:
        """As are words that seldom repeat, and rows that are counted anew for each batch."""
        values, sizes = self.tally
        if self.words:
            return bool(len(values) > max(10, sizes.sum() / 2))
        is_counting = (np.diff(self.cells[:10_000]) == 1).mean() >= 0.9
        return bool(is_counting and len(values) > max(24, sizes.sum() / 5))  # unlike hours


def _are_many(values: int, rows: int) -> bool:
    return bool(values >= FEWEST_VALUES and rows <= FEW_ROWS * values)


@dataclass(frozen=True)
class Sample:
    """Rows in random order, by which to tell how alike two of them are."""

    rows: Ints
    traits: Floats  # (rows, columns): a number's rank from 0 to 1, or a level; the class is last
    is_fine: Mask  # the columns of many different numbers

    def distances(self, first: Ints, second: Ints) -> Floats:
        squares: Floats = np.minimum((self.traits[first] - self.traits[second]) ** 2, 1)
        return squares


def relates_rows(key: Key, sample: Sample, is_other: Mask) -> bool:
    """Whether rows that share a value are far more alike than rows of neighbouring values."""
    values, sizes = key.tally
    is_suspect = key.is_assigned or key.is_mostly_different
    first, same, neighbour = _pairs(key.cells[sample.rows], values)
    is_sparse = sizes.sum() < len(key.cells) / 3  # as is an amount that is mostly 0
    if len(first) < 8 or ((len(values) < FEWEST_VALUES or is_sparse) and not is_suspect):
        return False
    near, far = (sample.distances(first, second) for second in (same, neighbour))
    known = np.maximum((~np.isnan(far - near)).sum(axis=0), 1)
    shuffled = np.arange(min(len(sample.rows), MOST_PAIRS))
    apart = sample.distances(shuffled[1:], shuffled[:-1])
    usual = np.nansum(apart, axis=0) / np.maximum((~np.isnan(apart)).sum(axis=0), 1)
    scale = np.maximum(usual, 0.1)  # a column that is nearly constant says little
    gains = np.nan_to_num(far - near) / scale * len(first) / known  # 1 if equal, 0 if unrelated
    weights = usual / scale * is_other
    by_column = gains.mean(axis=0) * is_other
    overall = gains[:, :-1] @ is_other[:-1] / max(weights[:-1].sum(), 1)
    if is_suspect:
        return _exceeds(overall, 0, 3) or _exceeds(gains[:, -1], 0, 3)
    # One column alone may only be this one's other name.
    if _exceeds(overall, 0.3) and np.sort(by_column)[-2] > 0.3:
        return True
    if sizes.sum() > max(FEW_ROWS, len(values)) * len(values) or is_measurement(key, sample):
        return False
    is_fixed = sample.is_fine & (np.nansum(near, axis=0) / known < usual / 50) & (by_column > 0.5)
    alike = [*gains.T[is_fixed], gains[:, -1]]  # a number that stays fixed, as an age; the class
    return _exceeds(overall, 0.2) or any(_exceeds(own, 0.5) for own in alike)


def is_measurement(key: Key, sample: Sample) -> bool:
    """Whether the numbers look like a trait of the case, such as its income, and not its name."""
    values = key.tally[0]
    if key.words or key.is_serial:
        return False
    cells = key.cells[sample.rows]
    labels = sample.traits[np.unique(cells, return_index=True)[1], -1]  # one a value, in order
    ranks = np.linspace(-(3**0.5), 3**0.5, len(labels))
    shares = [labels == label for label in np.unique(labels)]
    if any(abs(ranks @ own) > 3.3 * own.std() * len(own) ** 0.5 + 1e-9 for own in shares):
        return True  # its size tells the class
    low, lower, upper, high = np.nanquantile(cells, [0.02, 0.25, 0.75, 0.98])
    is_even = upper - lower > 0.43 * (high - low) and high >= 100
    return not (is_even or (low >= 1e5 and (values % 10).any()))


def _pairs(cells: Floats, values: Floats) -> tuple[Ints, Ints, Ints]:
    """Rows, each with a row of the same value and a row of the next."""
    order = np.argsort(cells, kind="stable")
    order = order[np.isin(cells[order], values)]
    _, starts, sizes = np.unique(cells[order], return_index=True, return_counts=True)
    value = np.repeat(np.arange(len(sizes)), sizes)
    nth = np.arange(len(order)) - starts[value]
    # A few common values must not drown the rest.
    first = np.flatnonzero((nth < np.minimum(sizes[value] - 1, 50)) & (value < len(sizes) - 1))
    first = first[:: len(first) // MOST_PAIRS + 1]
    after = value[first] + 1
    return order[first], order[first + 1], order[starts[after] + nth[first] % sizes[after]]


def _exceeds(gains: Floats, least: float, standard_errors: float = 4.5) -> bool:
    return bool(gains.mean() > max(least, standard_errors * gains.std() / len(gains) ** 0.5))
