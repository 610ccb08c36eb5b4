"""Columns that cannot help to predict a new row, and may leak the order of the old ones.

Nothing here sees the target, so no decision can flatter a score.
"""

import re

import numpy as np

from gapfit.support.arrays import Floats
from gapfit.tables.columns.cells import gap_mask, has_fraction
from gapfit.tables.read.raw import Text
from gapfit.tables.spelling import level_key, tidy_all

EMPTY = "empty"
CONSTANT = "constant"
ROW_NUMBER = "row numbers"
IDENTIFIER = "identifiers"
DATE = "dates or times"
FREE_TEXT = "free text"

WHY = {
    EMPTY: "There is nothing to learn from.",
    CONSTANT: "One value throughout tells no rows apart.",
    ROW_NUMBER: "In a sorted table they give the class away, and say nothing of a new row.",
    IDENTIFIER: "Values that few rows share say nothing of a new row.",
    DATE: "New rows have new dates. An age or a duration would carry over.",
    FREE_TEXT: "Sentences are neither numbers nor levels.",
}

_IDENTIFIER_NAME = re.compile(r"(.* )?(id|uid|uuid|guid|mrn|ssn|identifier)|id .*|(patient|row)id")
_SUBJECT_NAME = re.compile(
    r"(patient|subject|participant|respondent|person|individual|customer|client|user|student"
    r"|animal|household(?=.)) ?(?P<suffix>id|no|nr|num|number|code|key|name)?|mrn|ssn"
)
_CATEGORY_NAME = re.compile(
    r"(.* )?(store|shop|branch|site|clinic|hospital|ward|department|region|district|city|state"
    r"|country|product|brand|category|type|source) id"
)
_COUNTER_NAME = re.compile(r"(.* )?(no|nr|num|number|code|key)|index|idx|row|unnamed \d+|")
_PROSE_NAME = re.compile(r"(.* )?(comment|note|remark|description)s?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|(19|20)\d\d-[01]\d|\d{4}年\d+月\d+日"
    rf"|\d\d?[- ]{_MONTH}[-, ]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
)
_TIME = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)? ?(z|utc|[+-]\d\d:?\d\d)?"
_DATE = re.compile(rf"([a-z]+, )?({_DAY})([t, ]+{_TIME})?|{_TIME}")
_DATE_NUMBERS = [(10_000, 80_000), (19_000_101, 22_000_101)]  # a spreadsheet's days; yyyymmdd


def of_numbers(name: str, values: Floats, is_first: bool) -> str | None:
    """Why a numeric column is useless, or None. Measurements may well be all different."""
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    if np.isnan(lowest):
        return EMPTY
    if lowest == highest:
        return CONSTANT
    if has_fraction(values):
        return None
    seen = values[~np.isnan(values)]
    words = _words(name)
    if "date" in words.split() and any(a <= lowest and highest < b for a, b in _DATE_NUMBERS):
        return DATE
    is_named = _IDENTIFIER_NAME.fullmatch(words) or names_a_subject(name)
    distinct = len(np.unique(seen)) if is_named else 0
    if distinct < len(seen) and _has_too_many_levels(name, distinct, len(seen)):
        return IDENTIFIER  # even if it counts the subjects anew for each visit
    if len(seen) >= max(10, 0.9 * len(values)) and _counts_rows(seen, is_first):
        return ROW_NUMBER
    if is_named:
        return IDENTIFIER if distinct == len(seen) else None
    if _COUNTER_NAME.fullmatch(words):
        return IDENTIFIER if len(np.unique(seen)) >= 0.9 * len(seen) else None
    is_long = lowest >= 1e8 and highest < 10 * lowest  # account and telephone numbers
    return IDENTIFIER if is_long and len(np.unique(seen)) == len(seen) >= 20 else None


def may_be_days(values: Floats) -> bool:
    """Whether they could be a spreadsheet's dates: at most ten years, between 1990 and 2050."""
    if not (32_874 <= np.fmin.reduce(values[:100]) <= 54_789) or has_fraction(values):
        return False
    return bool(np.nanmax(values) - np.nanmin(values) <= 3653)


def _counts_rows(integers: Floats, is_first: bool) -> bool:
    count, span, steps = len(integers), np.ptp(integers) + 1, np.diff(integers)
    if (steps > 0).all() or (steps < 0).all():  # with holes, if rows were deleted
        return bool(span == count or (count >= 20 and (is_first or span <= 2 * count)))
    # Counting anew for each batch, but not round and round like hours and months.
    if (steps == 1).mean() >= 0.9 and span > max(24, count / 5):
        return True
    is_dense = 20 <= count <= span <= 1.2 * count
    return bool(is_dense and len(np.unique(integers)) == count)  # shuffled


def of_text(name: str, text: Text, gap_codes: tuple[str, ...]) -> str | None:
    """Why a column of words is useless, or None."""
    is_word = ~gap_mask(tidy_all(text.words), gap_codes)
    counts = text.counts()[is_word]
    if not len(counts):
        return EMPTY
    sample = [level_key(text.words[index]) for index in np.flatnonzero(is_word)[:200]]
    if np.average([bool(_DATE.fullmatch(word)) for word in sample], weights=counts[:200]) >= 0.8:
        return DATE
    distinct = len(set(sample)) if len(counts) <= 200 else len(counts)
    cells, words = counts.sum(), _words(name)
    if distinct == 1:
        return CONSTANT
    is_prose = np.mean([len(word.split()) for word in sample]) >= 4
    if is_prose and (_PROSE_NAME.fullmatch(words) or (distinct > 5 and np.median(counts) == 1)):
        return FREE_TEXT
    if distinct == cells or (distinct > 10 and distinct > cells / 2):
        return IDENTIFIER
    return IDENTIFIER if _has_too_many_levels(name, distinct, cells) else None


def are_codes(name: str, values: Floats) -> bool:
    """Whether the numbers only name things, as those of store_id do."""
    return bool(_IDENTIFIER_NAME.fullmatch(_words(name))) and not has_fraction(values)


def names_a_subject(name: str) -> bool:
    return bool(_SUBJECT_NAME.fullmatch(_words(name)))


def _has_too_many_levels(name: str, distinct: int, cells: int) -> bool:
    """New rows come from the same few stores, but from new patients. In doubt, they are new."""
    words = _words(name)
    if subject := _SUBJECT_NAME.fullmatch(words):
        return distinct >= 10 if subject["suffix"] == "id" else distinct > 20
    most = max(20, cells / 20) if _CATEGORY_NAME.fullmatch(words) else 20
    return bool(_IDENTIFIER_NAME.fullmatch(words)) and distinct > most


def _words(name: str) -> str:
    """PatientID and patient_id as "patient id". Chinese has no spaces, so 患者ID is split too."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[\u2e80-\ud7ff])(?=[A-Za-z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced)).lower()
