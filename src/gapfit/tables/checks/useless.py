"""Why a column is set aside, and the reasons that its own cells show."""

import numpy as np

from gapfit.support.arrays import Ints
from gapfit.tables.cells.dates import CLOCK, DATE

EMPTY = "empty"
UNLABELLED = "filled only in rows that are left out"
CONSTANT = "constant"
ROW_NUMBER = "row numbers"
IDENTIFIER = "identifiers"
DATES = "dates"
TIMES = "times of day"
FREE_TEXT = "free text"

MOSTLY = 0.8  # of the cells are dates, and the rest may be notes such as "pending"
PROSE = 4  # words in a cell, which few levels have


def of_words(sample: list[str], counts: Ints) -> str | None:
    """`counts` has the rows of each word, and `sample` the first words' keys."""
    if not sample:
        return EMPTY
    for pattern, reason in ((DATE, DATES), (CLOCK, TIMES)):
        is_match = [bool(pattern.fullmatch(word)) for word in sample]
        if np.average(is_match, weights=counts[: len(sample)]) >= MOSTLY:
            return reason
    if len(set(sample)) == 1:
        return CONSTANT
    is_prose = np.mean([len(word.split()) for word in sample]) >= PROSE
    if is_prose and len(counts) > 5 and np.median(counts) <= 2:
        return FREE_TEXT
    return IDENTIFIER if counts.max() == 1 and len(set(sample)) == len(sample) else None
