"""Split the table into training and held-out rows, before any gap is filled."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gapfit.study.ampute import choose_cells
from gapfit.study.settings import Settings
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.errors import InputError
from gapfit.tables.spelling import quoted
from gapfit.tables.table import Dataset, Table

MOST_REPEATS = 5
ROWS_TO_SCORE = 10_000  # repeats beyond this many held-out rows add time but little precision


@dataclass(frozen=True)
class Split:
    repeat: int
    fold: int
    training: Mask
    held_out: Mask

    @property
    def is_final(self) -> bool:
        return self.fold < 0

    @property
    def name(self) -> str:
        return "final" if self.is_final else f"{self.repeat + 1}-{self.fold + 1}"


@dataclass(frozen=True)
class CrossValidation:
    data: Dataset
    splits: tuple[Split, ...]  # repeat by repeat
    hidden_cells: Ints  # flat positions in the training values that `ampute` emptied
    hidden_values: Floats  # what stood there

    @property
    def n_repeats(self) -> int:
        return self.splits[-1].repeat + 1

    @property
    def n_folds(self) -> int:
        return self.splits[-1].fold + 1

    @cached_property
    def final(self) -> Split:
        """The split that the saved model comes from: it trains on all rows."""
        everything = np.ones(len(self.data.train.labels), bool)
        return Split(0, -1, everything, ~everything)

    @property
    def scored(self) -> Table:
        """The rows that have predictions out of fold."""
        return self.data.train

    @cached_property
    def folds(self) -> Ints:
        """(repeats, scored rows): the fold in which each row is held out."""
        folds = np.empty((self.n_repeats, len(self.data.train.labels)), np.int64)
        for split in self.splits:
            folds[split.repeat, split.held_out] = split.fold
        return folds

    def out_of_fold(self, predictions: Iterable[Any]) -> Floats:
        """(repeats, scored rows, classes), from each split's predictions for its held-out rows."""
        whole = np.empty((*self.folds.shape, len(self.data.schema.classes)))
        for split, predicted in zip(self.splits, predictions, strict=True):
            whole[split.repeat, self.folds[split.repeat] == split.fold] = predicted
        return whole


def prepare(data: Dataset, settings: Settings) -> CrossValidation:
    table, split = data.train, settings.split
    repeats = split.repeats
    if repeats == "auto":
        repeats = min(max(ROWS_TO_SCORE // len(table.labels), 1), MOST_REPEATS)
    random = np.random.default_rng(settings.seed)
    folds = np.array(
        [stratified_folds(table.labels, table.groups, split.folds, random) for _ in range(repeats)]
    )
    _check_classes(data, folds)
    hidden = choose_cells(table.values, settings.ampute, settings.seed)
    truth = table.values.reshape(-1)[hidden]
    if len(hidden):
        values = table.values.copy()
        values.reshape(-1)[hidden] = np.nan
        data = replace(data, train=replace(table, values=values))
    splits = [
        Split(repeat, fold, fold_of != fold, fold_of == fold)
        for repeat, fold_of in enumerate(folds)
        for fold in range(split.folds)
    ]
    return CrossValidation(data, tuple(splits), hidden, truth)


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
