"""New rows beside the training table, column by column."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gapfit.support.arrays import Floats
from gapfit.support.words import listed, quoted
from gapfit.tables.columns.summary import known_cells, summary_of
from gapfit.tables.table import Column, Finding, Summary

BATCH = 5  # rows, below which each is merely odd

Problem = Literal["", "unit", "absent", "gaps", "shifted"]


@dataclass(frozen=True)
class ColumnShift:
    """NaN stands for a figure that a category, an older model or a few rows do not have."""

    column: str
    gaps_before: float = math.nan
    gaps_now: float = math.nan
    mean_before: float = math.nan
    mean_now: float = math.nan
    problem: Problem = ""

    @property
    def is_broken(self) -> bool:
        """Whether the column must be put right before the rows can show anything."""
        return self.problem in ("unit", "absent")


def compare(column: Column, cells: Floats) -> ColumnShift:
    """`cells` are not tamed yet."""
    if len(cells) < BATCH:
        return ColumnShift(column.name)
    known, gap_share = known_cells(cells)
    before = column.summary or Summary(math.nan, (), math.nan)
    now = summary_of(known, gap_share, len(column.levels))
    rows, noise = len(known), 3 / max(len(known), 1) ** 0.5
    distance = ratio = math.nan
    if before.level_shares and rows:
        distance = abs(np.subtract(now.level_shares, before.level_shares)).sum() / 2
        is_shifted = distance > 0.3 + noise * np.sqrt(before.level_shares).sum() / 6
    else:
        if rows and not column.levels:
            mean = float(column.tamed(known).mean())
            distance = (mean - before.mean) / (before.deviation or math.nan)
            ratio = now.size / before.size if now.size and before.size else math.nan
        is_scaled = np.count_nonzero(known) >= 50 and not 1 / 3 < ratio < 3 and ratio > 0
        is_shifted = abs(distance) > max(1, 0.5 + noise) or is_scaled
    problem: Problem = ""
    if _is_mostly_outside(column, known):
        problem = "unit"
    elif not rows and not before.gap_share ** len(cells) > 0.01:
        problem = "absent"
    elif now.gap_share - before.gap_share > max(0.2, 2 / len(cells) ** 0.5):
        problem = "gaps"
    elif rows >= BATCH and is_shifted:
        problem = "shifted"
    mean_before = math.nan if column.levels else before.mean
    mean_now = now.mean if rows and not column.levels else math.nan
    figures = (before.gap_share, now.gap_share, mean_before, mean_now)
    return ColumnShift(column.name, *figures, problem)


def _is_mostly_outside(column: Column, known: Floats) -> bool:
    """Zeros say nothing, as they are the same in any unit."""
    (low, high), numbers = column.span or (-np.inf, np.inf), known[known != 0]
    outside = np.count_nonzero((numbers < low) | (numbers > high))
    return bool(outside >= BATCH and outside > len(numbers) / 2)


def findings(
    source: str, columns: Sequence[Column], shifts: Sequence[ColumnShift]
) -> Iterator[Finding]:
    """One for each kind of problem, the gravest first."""
    for problem, (seen, why, remedy) in _PROBLEMS.items():
        pairs = zip(columns, shifts, strict=True)
        if items := [described(own, shift) for own, shift in pairs if shift.problem == problem]:
            yield Finding("shift", f"{source}: {seen.format(listed(items))}", why, remedy)


def described(column: Column, shift: ColumnShift) -> str:
    name = quoted(column.name)
    if shift.problem == "unit":
        low, high = column.span or (math.nan, math.nan)
        return f"{name} (about {shift.mean_now:.3g}, against {low:g} to {high:g})"
    if shift.problem == "gaps":
        return f"{name} ({shift.gaps_now:.0%}, against {shift.gaps_before:.0%})"
    if shift.problem == "shifted" and not column.levels:
        return f"{name} (mean {shift.mean_now:.4g}, against {shift.mean_before:.4g})"
    return name


_FILLED = "The model fills these cells, so it knows less than its scores assume."
_PROBLEMS = {
    "unit": (
        "Most values lie outside the training range in {}.",
        "They are in another unit, or come from other conditions than the model knows.",
        "Convert them to the training table's unit, or train on rows like these.",
    ),
    "absent": ("Every cell is missing in {}.", _FILLED, "Check the export."),
    "gaps": ("Far more cells than in training are missing in {}.", _FILLED, "Check the export."),
    "shifted": (
        "The values have shifted far from training in {}.",
        "The study's scores hold for rows like the training table's.",
        "Check how they were measured, and whether the model holds on such rows.",
    ),
}
