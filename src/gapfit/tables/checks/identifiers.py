"""Columns that name a case, and so tell which rows belong together.

Rows that share a measurement are hardly more alike than rows of neighbouring values. Rows that
share an identifier are.
"""

import re
from collections.abc import Sequence

import numpy as np

from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.tables.checks.likeness import CLEAR, SURE, Traits, exceeds
from gapfit.tables.checks.names import says_identifier, says_person, says_place

FEWEST_VALUES = 10
MANY_VALUES = 20  # fewer are a category, short of strong evidence
FEW_ROWS = 20  # for each value: new rows come from the same few stores, but from new patients
NAME_ROWS = 12  # for each word: fewer say little as a category, and may be a person's
SLIGHT, STRONG, NEARLY_EQUAL = 0.2, 0.5, 0.8  # likeness
NEARLY_ALL = 0.9  # a rule that codes follow, less the slips in typing them
PLACEHOLDER, COMMON = 4, 0.05  # times the usual group, and a share of the rows: it names no case
LONG, ACCOUNT = 6, 9  # digits, which few measurements have; and none with one length throughout
SURPRISE = 7  # equal pairs that chance expects: it then gives none one time in a thousand
EVEN_SPREAD = 0.255  # standard deviation over range: 0.29 if flat, about 0.2 if bell-shaped
_CODE = re.compile(r"(?=.*\d{3})(?=.*[a-z]|.{8})\S+|(?=.*\d)[\da-f-]{8,}")  # QX207, or a hash


class Key:
    """A column of numbers, or of indices into its `words`, that may be an identifier."""

    def __init__(self, name: str, cells: Floats, words: Sequence[str] = ()) -> None:
        self.name, self.cells, self.words = name, cells, words
        values, sizes = np.unique(cells[~np.isnan(cells)], return_counts=True)
        is_placeholder = sizes >= max(
            sizes.max(), PLACEHOLDER * np.median(sizes), COMMON * sizes.sum()
        )
        self.values: Floats = values[~is_placeholder]
        self.sizes: Ints = sizes[~is_placeholder]
        self.count, self.rows = len(self.values), int(self.sizes.sum())
        self.has_usual_value = bool(self.rows < sizes.sum() / 5)  # a home country, an amount of 0

    def is_possible(self) -> bool:
        """Fractions, such as a patient's one height, matter only where they repeat."""
        is_whole = not (self.values % 1).any()
        return self.count >= FEWEST_VALUES and (is_whole or self.rows > 1.5 * self.count)

    @property
    def is_fine(self) -> bool:
        """Whether a value has too few rows to be of much use as a category."""
        return self.rows <= max(FEW_ROWS, self.count) * self.count

    def may_be_names(self) -> bool:
        """Many words with a few rows each, and no common one."""
        is_even = self.rows > NEARLY_ALL * int(np.count_nonzero(~np.isnan(self.cells)))
        is_spelled_out = any(len(word) > 3 for word in self.words)
        return is_spelled_out and is_even and MANY_VALUES <= self.count >= self.rows / NAME_ROWS

    def is_serial(self) -> bool:
        """Whether it is spelled like QX207, or skips next to no number."""
        if self.words:
            return bool(
                np.mean([bool(_CODE.fullmatch(word)) for word in self.words[:200]]) > NEARLY_ALL
            )
        return bool((np.diff(self.values) == 1).mean() >= 0.95)

    def has_digits(self, digits: int) -> bool:
        """Whether its numbers are that long, and not rounded as amounts are."""
        is_long = np.quantile(self.values, 0.1) >= 10 ** (digits - 1)
        return bool(is_long and (self.values.round() % 10).any())

    def is_spelled_as_label(self) -> bool:
        return bool(self.words) or self.is_serial() or self.has_digits(LONG)

    def is_arbitrary(self) -> bool:
        """Whether its values could be labels, as numbers without a measurement's bulge could."""
        if self.is_spelled_as_label():
            return True
        low, high = self.values[[0, -1]]
        is_like_age = high / 6 < low < high < 100
        deviation = np.cov(self.values, fweights=self.sizes) ** 0.5
        return bool(deviation > EVEN_SPREAD * (high - low) and not is_like_age)


def is_assigned(key: Key) -> bool:
    """Whether its name, its spelling or a lack of chance repeats shows it to be handed out."""
    has_many, is_unique = key.count >= MANY_VALUES, key.count == key.rows
    has_small_groups = has_many and key.rows <= FEW_ROWS * key.count
    if says_place(key.name) and not is_unique:
        return has_small_groups
    if says_person(key.name) or (says_identifier(key.name) and (has_many or is_unique)):
        return says_person(key.name) or key.is_fine
    if key.words:
        return has_small_groups and key.is_serial()
    low, lower, upper, high = np.quantile(key.values, [0.1, 0.25, 0.75, 0.9])
    if key.has_digits(ACCOUNT) and high < 10 * low:
        return has_small_groups
    equal_pairs = key.sizes @ (key.sizes - 1) / 2
    by_chance = key.rows * (key.rows - 1) / 2 / max(2 * (upper - lower), key.count)
    return bool(by_chance > SURPRISE + 10 * equal_pairs or (is_unique and key.is_serial()))


def is_mostly_different(key: Key) -> bool:
    """As are words that seldom repeat, and rows that are counted anew for each batch."""
    if key.words:
        return key.count > max(FEWEST_VALUES, key.rows / 2) and not key.has_usual_value
    is_counting = (np.diff(key.cells[:10_000]) == 1).mean() >= NEARLY_ALL
    return bool(is_counting and key.count > max(24, key.rows / 5))  # unlike hours and months


def relates_rows(key: Key, traits: Traits, is_other: Mask) -> bool:
    """Whether rows that share a value are far more alike than rows of neighbouring values."""
    if key.has_usual_value or not (likeness := traits.likeness(key.cells, key.values, is_other)):
        return False
    if is_mostly_different(key):  # it predicts nothing, so grouping by it costs little
        return exceeds(likeness.overall, 0, 3) or exceeds(likeness.of_class, 0, 3)
    is_alike = exceeds(likeness.of_class, NEARLY_EQUAL)
    if key.count < MANY_VALUES and not (is_alike or key.is_serial()):
        return False  # a month, or a species
    # One or two columns that are alike may only be the key's other names.
    errors = CLEAR if likeness.columns >= 5 else SURE
    if likeness.columns >= 3 and exceeds(likeness.overall, STRONG, errors):
        return True
    if key.is_fine:
        fixed = likeness.of_class, *likeness.of_fixed_numbers
        is_alike = exceeds(likeness.overall, SLIGHT) or any(exceeds(own, STRONG) for own in fixed)
    return is_alike and key.count >= MANY_VALUES and is_label(key, traits)


def is_label(key: Key, traits: Traits) -> bool:
    """Whether a key that relates rows names a case, and is not a trait of it such as its income."""
    if key.words or key.is_serial():
        return True
    # A trait may trend with a class. Take one row for each value, in the values' order.
    classes = traits.values[np.unique(key.cells[traits.rows], return_index=True)[1], -1]
    ranks = np.linspace(-(3**0.5), 3**0.5, len(classes))  # with a variance of 1
    trends = (
        abs(ranks @ is_own) > CLEAR * is_own.std() * len(classes) ** 0.5 + 1e-9
        for is_own in classes == np.unique(classes)[:, None]
    )
    return key.is_arbitrary() and not any(trends)
