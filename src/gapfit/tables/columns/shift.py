"""New rows beside the training table, column by column."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gapfit.support.arrays import Floats
from gapfit.support.words import listed
from gapfit.tables.spelling import quoted
from gapfit.tables.table import Column, Finding, Profile

BATCH = 5  # rows, below which each is merely odd
MOST_ROWS = 2000  # about, that the figures come from

Problem = Literal["", "unit", "absent", "gaps", "shifted"]


@dataclass(frozen=True)
class Shift:
    """NaN stands for a figure that a category, an older model or a few rows do not have."""

    column: str
    gaps_before: float = math.nan
    gaps_now: float = math.nan
    mean_before: float = math.nan
    mean_now: float = math.nan
    distance: float = (
        math.nan
    )  # in the training's standard deviations; of levels, the share that moved
    ratio: float = math.nan  # of a typical number's size now to that before
    problem: Problem = ""


def profile(cells: Floats, levels: int) -> Profile:
    return _profile(*_known(cells), levels)


def _known(cells: Floats) -> tuple[Floats, float]:
    """An even sample of the cells that are no gaps, and the share of those that are."""
    is_gap = np.isnan(cells)
    gaps = np.count_nonzero(is_gap)
    step = (len(cells) - gaps) // MOST_ROWS | 1
    return cells[::step][~is_gap[::step]], _rounded(gaps / max(len(cells), 1))


def _profile(known: Floats, gap_share: float, levels: int) -> Profile:
    if not len(known):
        return Profile(gap_share)
    if levels:
        shares = np.bincount(known.astype(np.int64), minlength=levels) / len(known)
        return Profile(gap_share, tuple(map(_rounded, shares)))
    sizes = np.sort(abs(known[known != 0]))
    points = [_rounded(sizes[int(share * len(sizes))]) for share in (0.05, 0.5, 0.95) if len(sizes)]
    return Profile(gap_share, (), _rounded(known.mean(), 12), _rounded(known.std()), tuple(points))


def compare(column: Column, cells: Floats) -> Shift:
    """`cells` are not tamed yet."""
    if len(cells) < BATCH:
        return Shift(column.name)
    known, gap_share = _known(cells)
    before = column.profile or Profile(math.nan, (), math.nan)
    now = _profile(known, gap_share, len(column.levels))
    rows, noise = len(known), 3 / max(len(known), 1) ** 0.5
    distance = ratio = mean = math.nan
    if before.level_shares and rows:
        distance = abs(np.subtract(now.level_shares, before.level_shares)).sum() / 2
        is_shifted = distance > 0.3 + noise * np.sqrt(before.level_shares).sum() / 6
    else:
        if rows and not column.levels:
            mean = float(column.tamed(known).mean())
            distance = (mean - before.mean) / (before.deviation or math.nan)
            ratio = now.sizes[1] / before.sizes[1] if now.sizes and before.sizes else math.nan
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
    figures = (before.gap_share, now.gap_share, mean_before, mean_now, distance, ratio)
    return Shift(column.name, *figures, problem)


def _is_mostly_outside(column: Column, known: Floats) -> bool:
    """Zeros say nothing, as they are the same in any unit."""
    (low, high), numbers = column.span or (-np.inf, np.inf), known[known != 0]
    outside = np.count_nonzero((numbers < low) | (numbers > high))
    return bool(outside >= BATCH and outside > len(numbers) / 2)


def findings(source: str, columns: Sequence[Column], shifts: Sequence[Shift]) -> Iterator[Finding]:
    """One for each kind of problem, the gravest first."""
    for problem, (seen, why, remedy) in _PROBLEMS.items():
        pairs = zip(columns, shifts, strict=True)
        if items := [described(own, shift) for own, shift in pairs if shift.problem == problem]:
            yield Finding("shift", f"{source}: {seen.format(listed(items))}", why, remedy)


def described(column: Column, shift: Shift) -> str:
    name = quoted(column.name)
    if shift.problem == "unit":
        low, high = column.span or (math.nan, math.nan)
        return f"{name} (about {shift.mean_now:.3g}, against {low:g} to {high:g})"
    if shift.problem == "gaps":
        return f"{name} ({shift.gaps_now:.0%}, against {shift.gaps_before:.0%})"
    if shift.problem == "shifted" and not column.levels:
        return f"{name} (mean {shift.mean_now:.4g}, against {shift.mean_before:.4g})"
    return name


def _rounded(number: float, digits: int = 6) -> float:
    return float(f"{number:.{digits}g}")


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
