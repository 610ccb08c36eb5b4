"""Split the table into folds, before any gap is filled."""

from dataclasses import replace

import numpy as np

from gapfit.study.ampute import choose_cells
from gapfit.study.records import CrossValidation
from gapfit.study.settings import Settings
from gapfit.support.arrays import Ints
from gapfit.support.errors import InputError
from gapfit.tables.spelling import quoted
from gapfit.tables.table import Dataset

MOST_REPEATS = 5
ROWS_TO_SCORE = 10_000  # repeats beyond this many held-out rows add time but little precision


def prepare(data: Dataset, settings: Settings) -> CrossValidation:
    table, split = data.train, settings.split
    repeats = split.repeats
    if repeats == "auto":
        repeats = min(max(ROWS_TO_SCORE // len(table.labels), 1), MOST_REPEATS)
    random = np.random.default_rng(settings.seed)
    folds = np.array(
        [deal(table.labels, table.groups, split.folds, random) for _ in range(repeats)]
    )
    _check_classes(data, folds)
    hidden = choose_cells(table.values, settings.ampute, settings.seed)
    truth = table.values.reshape(-1)[hidden]
    if len(hidden):
        values = table.values.copy()
        values.reshape(-1)[hidden] = np.nan
        data = replace(data, train=replace(table, values=values))
    return CrossValidation(data, folds, hidden, truth)


def deal(labels: Ints, groups: Ints, folds: int, random: np.random.Generator) -> Ints:
    """Each row's fold. Whole groups are dealt out like cards, class by class, largest first."""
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


def _check_classes(data: Dataset, folds: Ints) -> None:
    for index, name in enumerate(data.schema.classes):
        its_folds = folds[:, data.train.labels == index]
        if (its_folds == its_folds[:, :1]).all(axis=1).any():
            cause, way_out = "are copies of one", ""
            if data.grouped_by:
                cause = f"share too few values of {quoted(data.grouped_by)}"
                way_out = " If such rows are unrelated, list that column in data.ignore alone."
            raise InputError(
                f"{data.name}: every row of class {quoted(name)} falls into one fold, which leaves "
                f"none to learn it from. Its rows {cause}. Add rows, or merge the class with "
                f"another.{way_out}"
            )
