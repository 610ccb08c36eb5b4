"""Split the table into training and held-out rows, before any gap is filled."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gapfit.curves.directions import check_directions
from gapfit.inference.settings import Asked
from gapfit.metrics.folds import stratified_folds
from gapfit.study.ampute import choose_cells
from gapfit.study.settings import Settings
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.errors import InputError
from gapfit.support.words import quoted, quoted_list
from gapfit.tables.columns.bands import numbers_of, of_columns
from gapfit.tables.table import Dataset, Table

MOST_REPEATS = 5
ROWS_TO_SCORE = 10_000  # repeats beyond this many held-out rows add time but little precision
# A sample that tells log losses 1% apart: its rows, and those outside the commonest class.
SAMPLE_ROWS, SAMPLE_EVENTS, EVENTS_PER_TERM = 20_000, 4_000, 20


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
    is_forward: bool = False  # each split trains on the past, and holds out what follows
    sample: Ints | None = None  # the rows on which candidates are compared; None for all

    @cached_property
    def compared(self) -> "CrossValidation":
        """The same splits of the sample alone. Only the chosen candidate sees the other rows."""
        if (sample := self.sample) is None:
            return self
        width = len(self.data.schema.columns)
        rows, columns = np.divmod(self.hidden_cells, width)
        stays = np.isin(rows, sample)
        return CrossValidation(
            replace(self.data, train=self.data.train.take(sample)),
            tuple(
                Split(s.repeat, s.fold, s.training[sample], s.held_out[sample]) for s in self.splits
            ),
            sample.searchsorted(rows[stays]) * width + columns[stays],
            self.hidden_values[stays],
            self.is_forward,
        )

    @cached_property
    def for_baselines(self) -> "CrossValidation":
        """Of a table that is long enough to be sampled, one split is evidence enough."""
        is_long = self.sample is not None and not self.is_forward
        return replace(self, splits=self.splits[:1]) if is_long else self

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
    def test_ratio(self) -> float:
        """Held-out rows for each training row."""
        if not self.is_forward:
            return 1 / (self.n_folds - 1)
        return float(np.mean([s.held_out.sum() / s.training.sum() for s in self.splits]))

    @cached_property
    def is_scored(self) -> Mask:
        """Forward splits never hold out the earliest rows."""
        return np.asarray(np.any([s.held_out for s in self.splits if not s.repeat], axis=0))

    @cached_property
    def scored(self) -> Table:
        """The rows that have predictions out of fold."""
        return self.data.train if self.is_scored.all() else self.data.train.take(self.is_scored)

    @cached_property
    def folds(self) -> Ints:
        """(repeats, scored rows): the fold in which each row is held out."""
        folds = np.empty((self.n_repeats, len(self.data.train.labels)), np.int64)
        for split in self.splits:
            folds[split.repeat, split.held_out] = split.fold
        return folds[:, self.is_scored]

    def out_of_fold(self, predictions: Iterable[Any]) -> Floats:
        """(repeats, scored rows, classes), from each split's predictions for its held-out rows."""
        whole = np.empty((*self.folds.shape, len(self.data.schema.classes)))
        for split, predicted in zip(self.splits, predictions, strict=True):
            whole[split.repeat, self.folds[split.repeat] == split.fold] = predicted
        return whole


def prepare(data: Dataset, settings: Settings) -> CrossValidation:
    _check_decision(data, settings)
    # What is asked for at the end is refused now, if it must be, before any work is done.
    Asked.of(settings.inference, data.schema)
    check_directions(data.schema, settings.train)
    of_columns(settings.evaluate.by, data.schema, data.train, settings.data)
    if settings.evaluate.against:
        numbers_of(settings.evaluate.against, data.train)
    table, forward = data.train, _forward_splits(data, settings)
    splits = forward or _shuffled_splits(data, settings)
    hidden = choose_cells(table.values, settings.ampute, settings.seed)
    truth = table.values.reshape(-1)[hidden]
    if len(hidden):
        values = table.values.copy()
        values.reshape(-1)[hidden] = np.nan
        data = replace(data, train=replace(table, values=values))
    sample = _sample(data, splits, settings)
    return CrossValidation(data, tuple(splits), hidden, truth, bool(forward), sample)


def _sample(data: Dataset, splits: list[Split], settings: Settings) -> Ints | None:
    labels, size = data.train.labels, settings.split.sample
    if size == "auto":
        events = max(SAMPLE_EVENTS, EVENTS_PER_TERM * np.maximum(data.schema.levels, 1).sum())
        size = max(SAMPLE_ROWS, int(events / (1 - np.bincount(labels).max() / len(labels))))
        size = size if 2 * size <= len(labels) else None  # or the refit costs what it saves
    if size is None or size >= len(labels):
        return None
    order = np.random.default_rng([settings.seed, 5]).permutation(len(labels))
    # However rare a class is, each split must keep a row of it on either side.
    sides = [order[side[order]] for split in splits for side in (split.training, split.held_out)]
    firsts = [rows[np.unique(labels[rows], return_index=True)[1]] for rows in sides]
    return np.unique(np.concatenate([order[:size], *firsts]))


def _forward_splits(data: Dataset, settings: Settings) -> list[Split]:
    """Empty unless they were asked for, or the table drifts."""
    table, is_asked = data.train, settings.data.time != "auto"
    if table.times is None:
        return []
    from gapfit.study.forward import drifts, forward_splits  # brings Numba

    periods = forward_splits(table, table.times, settings.split.folds)
    if len(periods) < 2 and is_asked:
        raise InputError(
            f"{data.name} cannot be split in the order of {quoted(settings.data.time or '')}: it "
            "has too few different times. Name a finer column, or set data.time=null."
        )
    if len(periods) < 2 or not (is_asked or drifts(data.schema, table, settings.seed)):
        return []
    return [Split(0, fold, *rows) for fold, rows in enumerate(periods)]


def _shuffled_splits(data: Dataset, settings: Settings) -> list[Split]:
    table, count, repeats = data.train, settings.split.folds, settings.split.repeats
    if repeats == "auto":
        repeats = min(max(ROWS_TO_SCORE // len(table.labels), 1), MOST_REPEATS)
    random = np.random.default_rng(settings.seed)
    folds = [stratified_folds(table.labels, table.groups, count, random) for _ in range(repeats)]
    _check_classes(data, np.array(folds))
    return [
        Split(repeat, fold, fold_of != fold, fold_of == fold)
        for repeat, fold_of in enumerate(folds)
        for fold in range(count)
    ]


def _check_classes(data: Dataset, folds: Ints) -> None:
    for index, name in enumerate(data.schema.classes):
        its_folds = folds[:, data.train.labels == index]
        if (its_folds == its_folds[:, :1]).all(axis=1).any():
            cause, way_out = "are copies of one", ""
            if data.grouped_by:
                cause = f"share too few values of {quoted_list(data.grouped_by)}"
                way_out = " If such rows are unrelated, list such a column in data.ignore alone."
            raise InputError(
                f"{data.name}: every row of class {quoted(name)} falls into one fold, which leaves "
                f"none to learn it from. Its rows {cause}. Add rows, or merge the class with "
                f"another.{way_out}"
            )


def _check_decision(data: Dataset, settings: Settings) -> None:
    classes, evaluate = data.schema.classes, settings.evaluate
    if evaluate.miss_cost is not None and len(classes) > 2:
        raise InputError(
            f"evaluate.miss_cost needs two classes, and {data.name} has {len(classes)}. Name the "
            "one that must not be missed with data.positive."
        )
    if data.is_first_class_guessed and evaluate.threshold not in ("auto", 0.5):
        rarer, other = (
            quoted(classes[k]) for k in (data.schema.positive, 1 - data.schema.positive)
        )
        raise InputError(
            f"{data.name}: evaluate.threshold={evaluate.threshold} could be meant for {rarer}, the "
            f"positive class by default, or for {other}, which sorts last. Set data.positive."
        )
