"""Fill the gaps of one split, with a strategy that has seen only its training rows."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from gapfit.impute.contract import BaseFiller, fit_filler
from gapfit.study.records import Dataset, Filled
from gapfit.study.settings import Settings
from gapfit.support.threads import one_blas_thread, parallel_map

T = TypeVar("T")

LARGE_TABLE = 5_000_000  # cells


def map_splits(work: Callable[[int], T], dataset: Dataset) -> Iterator[T]:
    """`work` on each split, the last of which trains on all rows.

    Small tables share the threads between splits. Large ones share them within a split, so that
    only one split's copies are in memory.
    """
    splits = range(dataset.n_splits + 1)
    if dataset.data.train.values.size > LARGE_TABLE:
        return map(work, splits)
    return parallel_map(work, splits)


def learn_filler(dataset: Dataset, settings: Settings, method: str, split: int) -> BaseFiller:
    training, levels = (
        dataset.data.train.values[~dataset.held_out(split)],
        dataset.data.schema.levels,
    )
    filler = fit_filler(method, training, levels, settings.impute, settings.seed)
    return filler.for_new_rows(training, levels) if split == dataset.n_splits else filler


@one_blas_thread()
def fill_split(dataset: Dataset, settings: Settings, method: str, split: int) -> Filled:
    values, test = dataset.data.train.values, dataset.data.test
    tables = [values, test.values if test and split == dataset.n_splits else values[:0]]
    is_gap = [np.isnan(table) for table in tables]
    is_training = ~dataset.held_out(split)
    if not any(mask.any() for mask in is_gap):
        return Filled(np.empty(0), np.empty(0), is_training, np.ones(values.shape[1], bool))
    filler = learn_filler(dataset, settings, method, split)
    gaps, test_gaps = (
        filler.fill(table).reshape(-1).compress(mask.reshape(-1)) if mask.any() else np.empty(0)
        for table, mask in zip(tables, is_gap, strict=True)
    )
    rows, columns = filler.usable(values)
    return Filled(gaps, test_gaps, rows & is_training, columns)
