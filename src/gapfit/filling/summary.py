"""What `gapfit fill` says that it did."""

import numpy as np

from gapfit.filling.fills import Errors, Fill
from gapfit.filling.gaps import LeftAlone
from gapfit.support.words import called, counted, listed
from gapfit.tables.spelling import quoted, tidy

FEWEST_TRIED = 10  # hidden cells: fewer say little about the error
CLEAR_GAIN = 0.02


def by_column(fills: list[Fill]) -> list[tuple[str, ...]]:
    """The rows of a table, under its header."""
    rows = [
        (tidy(fill.column.name), f"{len(fill.rows):,}", fill.method, *_errors(fill.errors))
        for fill in fills
    ]
    header = ("Column", "Gaps", "Method", "Error to expect", "With the mean or commonest")
    width = len(header) if any(fill.errors for fill in fills) else 3
    return [row[:width] for row in (header, *rows)]


def unpredictable(fills: list[Fill]) -> list[str]:
    names = [
        called(fill.column.name, "column")
        for fill in fills
        if (own := fill.errors) and own.of_typical and own.own > (1 - CLEAR_GAIN) * own.of_typical
    ]
    note = f"Nothing beats the mean or the commonest level by {CLEAR_GAIN:.0%} in {listed(names)}."
    return [f"{note} Those fills say little about their rows."] if names else []


def left_alone(columns: list[LeftAlone]) -> list[str]:
    """A note for each reason, with the columns that keep gaps first."""
    by_reason: dict[str, list[str]] = {}
    for own in sorted(columns, key=lambda own: not own.gaps):
        count = f" ({counted(own.gaps, 'gap')})" if own.gaps else ""
        by_reason.setdefault(own.reason, []).append(quoted(own.name) + count)
    return [f"Left alone, {reason}: {listed(names, 20)}." for reason, names in by_reason.items()]


def _errors(errors: Errors | None) -> tuple[str, str]:
    if errors is None or errors.cells < FEWEST_TRIED:
        return "too few cells to tell", ""
    if errors.are_shares:
        return f"{errors.own:.1%} wrong", f"{errors.of_typical:.1%} wrong"
    own, other = (
        np.format_float_positional(error, 3, fractional=False, trim="-")
        for error in (errors.own, errors.of_typical)
    )
    return f"±{own}", f"±{other}"
