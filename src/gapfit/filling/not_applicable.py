"""Gaps that follow exactly from another column, as the years of smoking do for non-smokers."""

import numpy as np

from gapfit.filling.gaps import Gaps
from gapfit.impute.domain import FEW_VALUES
from gapfit.support.arrays import Floats, Mask
from gapfit.support.words import listed
from gapfit.tables.spelling import override, quoted, quoted_list
from gapfit.tables.table import Column

FEWEST = 5  # gaps, and observed cells: fewer could line up with a column by chance
SCREENED_ROWS = 5000


def not_applicable(gaps: Gaps) -> list[str]:
    """A note for each column that decides where others have their gaps."""
    is_gap, notes = np.isnan(gaps.values)[:, gaps.to_fill], []
    unexplained, step = np.arange(len(gaps.to_fill)), len(is_gap) // SCREENED_ROWS + 1
    for column, cells in zip(gaps.columns, gaps.values.T, strict=True):
        own = unexplained[_are_decided(column, cells[::step], is_gap[::step, unexplained], 0)]
        own = own[_are_decided(column, cells, is_gap[:, own], FEWEST)] if len(own) else own
        unexplained = np.setdiff1d(unexplained, own)
        by_condition: dict[str, list[str]] = {}
        for index in own:
            condition = _condition(column, cells[is_gap[:, index]], cells[~is_gap[:, index]])
            by_condition.setdefault(condition, []).append(gaps.columns[gaps.to_fill[index]].name)
        notes += [
            f"The gaps in {quoted_list(names)} stand exactly where {quoted(column.name)} is "
            f'{condition}, so they may mean "does not apply". They were filled all the same; to '
            f"leave them, set {override('ignore', names)}."
            for condition, names in by_condition.items()
        ]
    return notes


def _are_decided(column: Column, cells: Floats, is_gap: Mask, fewest: int) -> Mask:
    """For each column of `is_gap`: whether `cells` tell its gaps, by their levels or by one cut."""
    order = np.argsort(cells, kind="stable")[: np.count_nonzero(cells == cells)]
    is_new, ordered = np.diff(cells[order]) != 0, is_gap[order]
    flips, count = ordered[1:] != ordered[:-1], ordered.sum(axis=0)
    is_few = column.levels or is_new.sum() < FEW_VALUES
    is_enough = (count >= fewest) & (len(order) - count >= fewest)
    return np.asarray(
        is_enough & ~flips[~is_new].any(axis=0) & (bool(is_few) | (flips.sum(axis=0) <= 1))
    )


def _condition(column: Column, at_gaps: Floats, elsewhere: Floats) -> str:
    values = np.unique(at_gaps[at_gaps == at_gaps])
    if column.levels:
        words = [quoted(column.levels[int(level)]) for level in values]
    elif len(values) > 2 and values[-1] < np.nanmin(elsewhere):
        return f"{values[-1]:.10g} or less"
    elif len(values) > 2 and values[0] > np.nanmax(elsewhere):
        return f"{values[0]:.10g} or more"
    else:
        words = [f"{value:.10g}" for value in values]
    return words[0] if len(words) == 1 else f"one of {listed(words)}"
