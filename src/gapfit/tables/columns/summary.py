"""A few figures of a column, by which new rows are compared with training."""

import numpy as np

from gapfit.support.arrays import Floats
from gapfit.tables.table import Summary

MOST_ROWS = 2000  # about, that the figures come from


def summarise(cells: Floats, levels: int) -> Summary:
    return summary_of(*known_cells(cells), levels)


def known_cells(cells: Floats) -> tuple[Floats, float]:
    """An even sample of the cells that are no gaps, and the share of those that are."""
    is_gap = np.isnan(cells)
    gaps = np.count_nonzero(is_gap)
    step = (len(cells) - gaps) // MOST_ROWS | 1
    return cells[::step][~is_gap[::step]], _rounded(gaps / max(len(cells), 1))


def summary_of(known: Floats, gap_share: float, levels: int) -> Summary:
    if not len(known):
        return Summary(gap_share)
    if levels:
        shares = np.bincount(known.astype(np.int64), minlength=levels) / len(known)
        return Summary(gap_share, tuple(map(_rounded, shares)))
    sizes = np.sort(abs(known[known != 0]))
    size = _rounded(sizes[len(sizes) // 2]) if len(sizes) else 0.0
    return Summary(gap_share, (), _rounded(known.mean(), 12), _rounded(known.std()), size)


def _rounded(number: float, digits: int = 6) -> float:
    return float(f"{number:.{digits}g}")
