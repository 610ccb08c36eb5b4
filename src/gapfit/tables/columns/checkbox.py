"""Checkboxes, which are ticked or left blank. There, a blank is an answer and no gap."""

import numpy as np

from gapfit.support.arrays import Floats, Ints
from gapfit.tables.cells.spelling import fold, is_plain_number, level_key
from gapfit.tables.columns.values import Categories, recode

BLANK = "(blank)"
OFTEN_BLANK = 0.3

_TICKS = {"x", "y", "yes", "true", "1", "✓", "✔", "checked", "selected"}
_NO_TICKS = {"n", "no", "false", "0", "unchecked", "not selected"}


def is_checkbox(name: str, levels: Categories) -> bool:
    """A tick is a mark or the checkbox's own label. Any other lone value is a constant."""
    blank_share = (levels.codes < 0).mean()
    if len(levels.keys) != 1 or not blank_share:
        return False
    [key] = levels.keys
    is_mark = _is_label(name, key) or blank_share >= OFTEN_BLANK
    return key in _TICKS or (is_mark and not is_plain_number(key))


def read_checkbox(name: str, levels: Categories, mark: str) -> tuple[Floats, Ints]:
    """0 for the mark and 1 for any other cell, and the rows whose meaning is unknown."""
    marks, blanks = spellings(name, level_key(mark))
    unknown = np.flatnonzero(
        recode(levels, [key not in marks | blanks for key in levels.keys]) == 1
    )
    is_blank = recode(levels, [float(key not in marks) for key in levels.keys])
    return np.nan_to_num(is_blank, nan=1), unknown


def spellings(name: str, mark: str) -> tuple[set[str], set[str]]:
    """The words that mean the same as the mark, and those that mean the opposite."""
    if mark in _NO_TICKS:
        return _NO_TICKS, _TICKS
    if mark in _TICKS or _is_label(name, mark):
        return _TICKS | {mark}, _NO_TICKS
    return {mark}, set()  # beside "absent", a yes could mean either


def _is_label(name: str, mark: str) -> bool:
    return len(mark) > 2 and mark in fold(name)
