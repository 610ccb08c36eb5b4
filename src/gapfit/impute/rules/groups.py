"""What the other rows of a row's group say about it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gapfit.support.arrays import Floats, Ints

MOST_SITES, ROWS_PER_SITE = 100, 20


@dataclass(frozen=True)
class Groups:
    of_row: Ints  # numbered from 0, without holes

    @classmethod
    def of(cls, labels: Ints) -> "Groups":
        return cls(np.unique(labels, return_inverse=True)[1])

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.of_row)

    @property
    def are_sites(self) -> bool:
        """A few large groups are a category. Their other rows' mean would give a cell away."""
        large = self.sizes[self.sizes >= ROWS_PER_SITE]
        return len(large) <= MOST_SITES and bool(large.sum() > len(self.of_row) / 2)

    @property
    def are_cases(self) -> bool:
        """Whether they are small, as a patient's visits are, and hold a fair share of the rows."""
        return not self.are_sites and len(self.sizes) < 0.9 * len(self.of_row)

    def mean_of_others(self, cells: Floats) -> Floats:
        """Of centred cells. It counts one more row at 0, as few rows say less about their group."""
        is_known = ~np.isnan(cells)
        cells = np.where(is_known, cells, 0)
        others = np.bincount(self.of_row, is_known)[self.of_row] - is_known
        means: Floats = (np.bincount(self.of_row, cells)[self.of_row] - cells) / (others + 1)
        return means

    def copied(self, cells: Floats) -> Floats:
        """Each row's cell as some row of its group has it, or NaN."""
        known, by_group = ~np.isnan(cells), np.full(len(self.sizes), np.nan)
        by_group[self.of_row[known]] = cells[known]
        return by_group[self.of_row]

    def as_first(self, cells: Ints | Floats, rows: Ints) -> Ints | Floats:
        """The `cells` of these rows, each replaced by the first from its group."""
        _, first, group = np.unique(self.of_row[rows], return_index=True, return_inverse=True)
        return cells[first[group]]

    def turns(self, rows: Ints) -> Ints:
        """For each of these rows, how many of them come before it in its group."""
        order = np.argsort(self.of_row[rows], kind="stable")
        ordered, turns = self.of_row[rows][order], np.empty(len(rows), np.int64)
        turns[order] = np.arange(len(rows)) - np.searchsorted(ordered, ordered)
        return turns

    def bootstrap(self, random: np.random.Generator) -> Floats:
        """A random weight for each row (Rubin 1981). The rows of one case share theirs."""
        if self.are_sites:
            return random.standard_exponential(len(self.of_row))
        return random.standard_exponential(len(self.sizes))[self.of_row]

    def evidence_of_constancy(self, cells: Floats) -> float:
        """−log of the chance that no group has two values, or 0 if one has."""
        known = ~np.isnan(cells)
        if not known.any() or (self.copied(cells) != cells)[known].any():
            return 0.0
        _, value, counts = np.unique(cells[known], return_inverse=True, return_counts=True)
        is_repeat = self.turns(np.flatnonzero(known)) > 0
        return float(-np.log(counts[value[is_repeat]] / known.sum()).sum())
