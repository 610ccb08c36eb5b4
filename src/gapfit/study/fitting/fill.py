"""Fill the gaps of one split, with a strategy that has seen only its training rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from gapfit.impute.contract import BaseFiller, fit_filler
from gapfit.study.settings import Settings
from gapfit.study.splits import CrossValidation, Split
from gapfit.support.arrays import Floats, Mask
from gapfit.support.threads import one_blas_thread, parallel_map

T = TypeVar("T")

LARGE_TABLE = 5_000_000  # cells


@dataclass(frozen=True)
class Filled:
    """One strategy's answer for one split, learned from that split's training rows alone."""

    fills: Floats  # a value for each gap of the training table, row by row
    test_fills: Floats  # the same for the test table; empty but in the final split
    rows: Mask  # the rows to fit on
    columns: Mask  # the columns to fit on


def map_splits(work: Callable[[Split], T], cv: CrossValidation) -> Iterator[T]:
    """`work` on each split, and last on the final one.

    Most tables share the threads between splits. Large ones share them within a split, so that
    only one split's copies are in memory.
    """
    splits = *cv.splits, cv.final
    cells = cv.data.train.values.size
    return map(work, splits) if cells > LARGE_TABLE else parallel_map(work, splits, cells)


@one_blas_thread()
def fill_split(
    cv: CrossValidation, settings: Settings, method: str, split: Split, unseen: Sequence[int] = ()
) -> Filled:
    values, test = cv.data.train.values, cv.data.test
    filler = learned_filler(cv, settings, method, split)
    test_fills = _fills(filler, test.values, unseen) if test and split.is_final else np.empty(0)
    rows, columns = filler.usable(values)
    return Filled(_fills(filler, values, unseen), test_fills, rows & split.training, columns)


def learned_filler(
    cv: CrossValidation, settings: Settings, method: str, split: Split
) -> BaseFiller:
    values, levels = cv.data.train.values, cv.data.schema.levels
    filler = fit_filler(method, values[split.training], levels, settings.impute, settings.seed)
    # The final θ must be fitted to the fills that the saved model will make.
    return filler.for_new_rows(values, levels) if split.is_final else filler


def _fills(filler: BaseFiller, values: Floats, unseen: Sequence[int]) -> Floats:
    cells = np.flatnonzero(np.isnan(values))
    return filler.fill_without(values, unseen).take(cells) if len(cells) else np.empty(0)
