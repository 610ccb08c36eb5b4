"""A column of text sorted into numbers, gaps and other words, and whether it is numeric."""

import math
import re
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from gapfit.support.arrays import Floats, Mask
from gapfit.tables.cells.numbers import Mark, days, parse, shared_unit
from gapfit.tables.cells.spelling import NUMERIC_GAPS, fold, tidy_all
from gapfit.tables.cells.text import Text

FEW_NUMBERS = 12  # at most this many can be the options of a question

_BEYOND_LIMIT = re.compile(r"(?:[<>]=?|[≤≥＜＞]) ?")  # noqa: RUF001


@dataclass(frozen=True)
class Words:
    """A text column's distinct words, sorted into numbers, gaps and the rest."""

    text: Text
    numbers: Floats  # NaN for the gaps and the rest
    is_stray: Mask
    mark: Mark
    unit: str  # that every number has beside it, if any
    unsure: Mask  # numbers that the other decimal mark would read differently, if it might apply
    is_limit: Mask  # numbers written like <0.5, which count as the limit itself
    are_durations: bool  # then the numbers are days


def sort_words(
    text: Text, decimal: Mark | None, gap_codes: tuple[str, ...], unit: str | None = None
) -> Words:
    """`unit` is the only one that may stand beside a number. None means to look for one."""
    gaps = NUMERIC_GAPS | set(map(fold, gap_codes))
    words = tidy_all(text.words)
    is_gap = np.array([word.casefold() in gaps for word in words], bool)
    if text.values:
        words = [text.values.get(word, word) for word in words]
    is_limit = np.zeros(len(words), bool)
    if _BEYOND_LIMIT.search("".join(words)):
        signs = list(map(_BEYOND_LIMIT.match, words))
        is_limit = np.array(list(map(bool, signs)))
        words = [w[sign.end() :] if sign else w for w, sign in zip(words, signs, strict=True)]
    if unit is None:
        unit = shared_unit(word for word, gap in zip(words, is_gap, strict=True) if not gap)
    words = [word.removesuffix(unit) for word in words]
    marks: tuple[Mark, Mark] = (",", ".") if decimal == "," else (".", ",")
    mark, numbers = marks[0], np.array([parse(word, marks[0]) for word in words])
    unsure = np.zeros(len(words), bool)
    if any(marks[1] in word for word in words):
        # A column may have its own mark, as when it was pasted in from elsewhere.
        other = np.array([parse(word, marks[1]) for word in words])
        if np.isnan(other).sum() < np.isnan(numbers).sum():
            mark, numbers = marks[1], other
        elif decimal is None and (np.isnan(other) == np.isnan(numbers)).all():
            unsure = abs(other - numbers) > 0
    is_percent = np.array([word.endswith("%") for word in words], bool) & ~np.isnan(numbers)
    if (~is_percent & (abs(numbers) > 0) & ~is_gap).any():  # 12% beside 13 has no one scale
        numbers[is_percent] = np.nan
    numbers[is_gap] = np.nan
    durations = (days(word) for word, gap in zip(words, is_gap, strict=True) if not gap)
    lengths = list(takewhile(math.isfinite, durations))
    if are_durations := 0 < len(lengths) == (~is_gap).sum():
        numbers[~is_gap] = lengths
    is_number = ~np.isnan(numbers)
    is_stray, is_limit = ~is_number & ~is_gap, is_limit & is_number
    return Words(text, numbers, is_stray, mark, unit, unsure & ~is_gap, is_limit, are_durations)


def is_wordy(text: Text) -> bool:
    """Whether a sample holds next to no number. That spares parsing a million identifiers."""
    if len(text.words) < 2000:
        return False
    sample = text.words[:: len(text.words) // 200]
    return bool(sort_words(Text(np.arange(len(sample)), sample), None, ()).is_stray.mean() > 0.9)


def is_numeric(words: Words) -> bool:
    """Whether any other words are slips among numbers, and not levels beside 0, 1 and 2."""
    if words.are_durations:  # or else they are times of day
        return bool(np.nanmax(words.numbers) > 1)
    counts, is_number = words.text.counts(), ~np.isnan(words.numbers)
    is_exact = is_number & ~words.is_limit
    if not is_exact.any():
        return False
    if is_exact.sum() <= min(FEW_NUMBERS, counts[is_exact].sum() / 3):
        # A slip such as "8o" or "O" stands once, and looks much like a number.
        strays = [(words.text.words[own], counts[own]) for own in np.flatnonzero(words.is_stray)]
        if any(count > 1 or re.search(r"[^\W\d]{2}", word) for word, count in strays):
            return False
        if words.is_limit.any() and not (words.numbers[is_number] % 1).any():  # 0, 1, 2 and >2
            return False
    numbers, others = counts[is_number], counts[words.is_stray]
    if others.sum() <= max(0.05 * numbers.sum(), min(2, numbers.sum() / 3)):
        return True
    is_measured = len(numbers) > max(10, 2 * len(others))
    return is_measured and (len(others) <= 10 or others.sum() <= 0.1 * numbers.sum())
