"""Boxes that are ticked or left blank. There, a blank is an answer and no gap."""

import numpy as np

from gapfit.support.arrays import Floats
from gapfit.tables.cells import Levels, recode
from gapfit.tables.spelling import fold, is_plain_number, level_key

BLANK = "(blank)"
OFTEN_BLANK = 0.3

_TICKS = {"x", "y", "yes", "true", "1", "✓", "✔", "checked", "selected"}
_NO_TICKS = {"n", "no", "false", "0", "unchecked", "not selected"}


def is_box(name: str, levels: Levels) -> bool:
    """A tick is a mark or the box's own label. Any other lone value is a constant."""
    blank_share = (levels.codes < 0).mean()
    if len(levels.keys) != 1 or not blank_share:
        return False
    [key] = levels.keys
    is_label = (len(key) > 2 and key in fold(name)) or blank_share >= OFTEN_BLANK
    return key in _TICKS or (is_label and not is_plain_number(key))


def read_box(levels: Levels, tick: str) -> tuple[Floats, int]:
    """0 for a tick and 1 for a blank, and the count of cells that are neither. Those are blank."""
    ticks = _TICKS | {level_key(tick)}
    unknown = levels.counts[[key not in ticks | _NO_TICKS for key in levels.keys]].sum()
    is_blank = recode(levels, [float(key not in ticks) for key in levels.keys])
    return np.nan_to_num(is_blank, nan=1), int(unknown)
