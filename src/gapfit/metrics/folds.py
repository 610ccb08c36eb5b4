"""Rows dealt into folds, with related rows kept together."""

import numpy as np

from gapfit.support.arrays import Ints
from gapfit.support.errors import InputError


def stratified_folds(labels: Ints, groups: Ints, folds: int, random: np.random.Generator) -> Ints:
    """Each row's fold. Whole groups go to the folds in turn, class by class, largest first."""
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < folds:
        what = "rows" if len(sizes) == len(labels) else "groups (data.group)"
        raise InputError(
            f"The table has {len(sizes)} {what}, too few for {folds} folds. "
            "Add some, or lower split.folds."
        )
    # A group of mixed classes counts toward its rarest.
    rarity = np.bincount(labels).argsort(kind="stable").argsort()
    stratum = np.full(len(sizes), len(rarity))
    np.minimum.at(stratum, group_of, rarity[labels])
    shuffled = random.permutation(len(sizes))
    order = shuffled[np.lexsort((-sizes[shuffled], stratum[shuffled]))]
    fold_of = np.empty(len(sizes), np.int64)
    fold_of[order] = np.arange(len(sizes)) % folds
    return fold_of[group_of]
