"""Rows that belong together, and would give each other's class away across folds.

A group is numbered by its first row.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from gapfit.support.arrays import Floats, Ints

CHANCE = 1e-4  # below this, a second row with the same cells is no coincidence
EXCESS = 10  # nor are repeats that outnumber the expected ones by this factor
FEWEST_GROUPS = 10  # two for each fold
BLANK = 0.02  # of the rows: so many equal ones are a placeholder
VARIED = 0.2  # of its pairs are equal at most, or a column may follow from the others
LARGEST_SHARE = 0.2  # of the rows, in one group: a fold's worth


def sharing(cells: Floats, largest: float = 1) -> Ints:
    """The rows grouped by value. A gap relates none, nor does a value of over `largest` of them."""
    _, first, value, sizes = np.unique(cells, True, True, True)
    is_alone = np.isnan(cells) | (sizes[value] > largest * len(cells))
    return np.where(is_alone, np.arange(len(cells)), first[value])


def joined(groups: Ints, others: Ints) -> Ints | None:
    """The groups that both relations connect, or None if too few would be left for a study."""
    rows = np.arange(len(groups))
    if (groups != rows).any():
        from scipy.sparse import coo_array, csgraph  # slow to import, and seldom needed

        links = coo_array((np.ones(len(rows)), (groups, others)), (len(rows),) * 2)
        links += coo_array((np.ones(len(rows)), (rows, groups)), links.shape)
        others = sharing(csgraph.connected_components(links, directed=False)[1])
    before, after = np.bincount(groups), np.bincount(others)
    is_balanced = after.max() <= max(LARGEST_SHARE * len(rows), before.max())
    has_enough = np.count_nonzero(after) >= min(FEWEST_GROUPS, int(np.count_nonzero(before)))
    return others if is_balanced and has_enough else None


def hash_rows(columns: Sequence[Floats], labels: Ints) -> Ints:
    hashes = labels.astype(np.uint64)
    for column in columns:
        hashes ^= np.fmin(column + 0.0, np.inf).view(np.uint64)  # one NaN, and one zero
        hashes ^= hashes >> np.uint64(31)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes.view(np.int64)


def originals(columns: Sequence[Floats], labels: Ints, are_independent: bool = True) -> Ints:
    """For each row, the first row that it is a copy of, or else itself.

    Rows of a few categories coincide by chance, and so do rows that are empty or all zero. Those
    are no copies: new rows will coincide with them too.
    """
    rows = np.arange(len(labels))
    _, first, kind, sizes = np.unique(hash_rows(columns, labels), True, True, True)
    is_blank = sizes > max(10, BLANK * len(rows))
    is_copied = (sizes > 1) & ~is_blank
    chance = np.full(is_copied.sum(), float(len(rows)))
    for column in columns:
        if (chance < CHANCE).all():
            break
        distinct, counts = np.unique(column, return_counts=True)
        chance *= counts[np.searchsorted(distinct, column[first[is_copied]])] / len(rows)
    # In a narrow table any one pair may be chance, but not a great many.
    rest = ~is_blank[kind]
    if (chance >= CHANCE).any() and not (
        are_independent and _repeats_too_often([own[rest] for own in columns], labels[rest])
    ):
        is_copied[is_copied] = chance < CHANCE
    return np.where(is_copied[kind], first[kind], rows)


def _repeats_too_often(columns: list[Floats], labels: Ints) -> bool:
    """Whether equal rows far outnumber those that differ only in the most varied column."""
    agreeing = np.array([_pairs(column) for column in columns]) / _pairs(np.zeros(len(labels)))
    if not columns or agreeing.min() > VARIED:
        return False
    same = _pairs(hash_rows(columns, labels))
    del columns[agreeing.argmin()]
    near = _pairs(hash_rows(columns, labels)) - same
    return bool(same * (1 - agreeing.min()) > EXCESS * (1 + near * agreeing.min()))


def _pairs(cells: ArrayLike) -> int:
    """How many pairs of cells are equal."""
    counts = np.unique(cells, return_counts=True)[1]
    return int(counts @ (counts - 1)) // 2
