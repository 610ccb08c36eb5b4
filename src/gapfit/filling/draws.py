"""Multiple imputations of a table, and what they show of their own quality."""

from collections.abc import Iterator
from numbers import Integral

import numpy as np

from gapfit.filling.fills import Fill
from gapfit.filling.gaps import Gaps
from gapfit.impute.draws.chain import Sampler
from gapfit.impute.settings import DEFAULT_METHODS, ImputeSettings
from gapfit.inference.rubin import rubin
from gapfit.inference.settings import InferenceSettings, shifts_of
from gapfit.support.arrays import Floats
from gapfit.support.errors import InputError
from gapfit.support.threads import one_blas_thread, parallel_map, thread_count
from gapfit.support.words import quoted

MOST_DRAWS = 1000
KEPT = 5  # draws, to be shown
STEADY = 0.05  # how much a standard error may vary from one set of draws to the next


def check_draws(draws: int | None, impute: ImputeSettings, inference: InferenceSettings) -> None:
    if draws is None:
        if inference.shift:
            raise InputError("inference.shift moves draws, not best guesses. Ask for 20 draws.")
    elif isinstance(draws, bool) or not isinstance(draws, Integral) or not 1 <= draws <= MOST_DRAWS:
        raise InputError(f"draws cannot be {draws!r}. Give 1 to {MOST_DRAWS}; 20 is usual.")
    elif impute.method != DEFAULT_METHODS:
        raise InputError("Draws have a method of their own. Leave impute.method out.")


class Draws:
    """Yields each draw's fills in turn, so that a long table need not be held many times over."""

    def __init__(
        self, gaps: Gaps, count: int, settings: InferenceSettings, rounds: int, seed: int
    ) -> None:
        self.gaps, self.count = gaps, count
        self.first: list[list[Fill]] = []
        self.traces: list[Floats] = []  # of each chain: (rounds, columns)
        self._is_stuck = np.zeros(len(gaps.columns), bool)
        self._means: list[Floats] = []  # of each table: (mean and its variance, filled columns)
        shifts = list(shifts_of(settings, gaps.columns))
        for name in (
            gaps.columns[own.column].name for own in shifts if own.column not in gaps.to_fill
        ):
            raise InputError(
                f"inference.shift: {quoted(name)} has no gap that gets filled. Leave it out."
            )
        with one_blas_thread():
            self._sampler = Sampler(gaps.structure, gaps.heeded, shifts, rounds, seed)

    def __iter__(self) -> Iterator[list[Fill]]:
        gaps, at_once = self.gaps, thread_count()
        for start in range(0, self.count, at_once):
            numbers = range(start, min(start + at_once, self.count))
            with one_blas_thread():
                drawn = list(parallel_map(self._sampler.draw, numbers, gaps.values.size))
            for draw in drawn:
                fills = [Fill.of(gaps, draw.table, column, "drawn") for column in gaps.to_fill]
                self.first += [fills] * (len(self.first) < KEPT)
                self.traces.append(draw.trace)
                self._is_stuck |= draw.is_stuck
                self._means.append(np.transpose([self._mean(draw.table, j) for j in gaps.to_fill]))
                yield fills

    @property
    def unmixed(self) -> list[str]:
        return [self.gaps.columns[j].name for j in self.gaps.to_fill if self._is_stuck[j]]

    def missing_information(self) -> Floats:
        """About each filled column's mean, or the share of its commonest level."""
        means, variances = np.swapaxes(self._means, 0, 1)
        return np.nan_to_num(rubin(means, variances, np.inf)[3])

    def _mean(self, table: Floats, column: int) -> tuple[float, float]:
        cells, observed = (
            own[own == own] for own in (table[:, column], self.gaps.values[:, column])
        )
        if self.gaps.columns[column].levels:
            cells = 1.0 * (cells == np.bincount(observed.astype(int)).argmax())
        return cells.mean(), cells.var() / len(cells)


def enough_draws(missing_information: float) -> int:
    """For standard errors that would come out much the same again (von Hippel 2020)."""
    return max(int(np.ceil(1 + (missing_information / STEADY) ** 2 / 2)), 5)
