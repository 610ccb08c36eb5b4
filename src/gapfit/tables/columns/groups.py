"""Rows that belong together, and would give each other's class away across folds."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gapfit.support.arrays import Floats, Ints
from gapfit.tables.columns.cells import to_levels
from gapfit.tables.read.raw import Raw

CHANCE = 1e-4  # below this, a second row with the same cells is no coincidence
EXCESS = 10  # nor are repeats that outnumber the expected ones by this factor


class GroupNumbers:
    """Numbers the groups of both tables in order of appearance. A row without one is its own."""

    def __init__(self, gap_codes: tuple[str, ...]) -> None:
        self.gap_codes = gap_codes
        self.known: dict[str, int] = {}
        self.count = 0

    def of(self, raw: Raw, place: int | None) -> Ints:
        # A group's number is that of its first row.
        groups = np.arange(self.count, self.count + len(raw.rows), dtype=np.int64)
        self.count += len(groups)
        if place is not None:
            levels = to_levels(raw, place, self.gap_codes)
            rows = np.flatnonzero(levels.codes >= 0)
            _, first, level_of = np.unique(levels.codes[rows], True, True)
            firsts = zip(levels.keys, groups[rows[first]].tolist(), strict=True)
            numbers = np.array([self.known.setdefault(*pair) for pair in firsts], np.int64)
            groups[rows] = numbers[level_of]
        return groups


def row_hashes(values: Floats, labels: Ints) -> "pd.Series[int]":
    frame = pd.DataFrame(values, copy=False).assign(label=labels)
    return pd.util.hash_pandas_object(frame, index=False)


def originals(values: Floats, labels: Ints) -> Ints:
    """For each row, the first row that it is a copy of, or else itself.

    Rows of a few categories coincide by chance, and so do rows that are empty or all zero. Those
    are no copies: new rows will coincide with them too.
    """
    rows = np.arange(len(labels))
    _, first, kind, sizes = np.unique(row_hashes(values, labels), True, True, True)
    is_blank = sizes > max(10, len(rows) / 50)  # or another placeholder that many rows share
    is_copied = (sizes > 1) & ~is_blank
    repeated = values[first[is_copied]]
    chance = np.full(len(repeated), float(len(rows)))
    for column, cells in zip(values.T, repeated.T, strict=True):
        if (chance < CHANCE).all():
            break
        distinct, counts = np.unique(column, return_counts=True)
        chance *= counts[np.searchsorted(distinct, cells)] / len(rows)
    # In a narrow table any one pair may be chance, but not a great many.
    others = ~is_blank[kind]
    if (chance >= CHANCE).any() and not _repeats_too_often(values[others], labels[others]):
        is_copied[is_copied] = chance < CHANCE
    return np.where(is_copied[kind], first[kind], rows)


def _repeats_too_often(values: Floats, labels: Ints) -> bool:
    """Whether equal rows far outnumber those that differ only in the most varied column."""
    agreeing = np.array([_pairs(column) for column in values.T]) / _pairs(np.zeros(len(labels)))
    if agreeing.min() > 0.2:  # a column of few values may follow from the others
        return False
    same = _pairs(row_hashes(values, labels))
    near = _pairs(row_hashes(np.delete(values, agreeing.argmin(), axis=1), labels)) - same
    return bool(same * (1 - agreeing.min()) > EXCESS * (1 + near * agreeing.min()))


def _pairs(cells: ArrayLike) -> int:
    """How many pairs of cells are equal."""
    counts = np.unique(cells, return_counts=True)[1]
    return int(counts @ (counts - 1)) // 2
