"""Odds ratios under several shifts of the gaps, and the shifts at which a conclusion tips."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from gapfit.support.words import counted
from gapfit.tables.spelling import quoted

Shifts = tuple[str, ...]  # the entries of one inference.shift

NO_SHIFT = "none"
MOST_TOLD = 12
CONCLUSIONS = {
    -1: "clearly lowers the odds",
    0: "has no clear effect",
    1: "clearly raises the odds",
}


def shifted_ratios(shifts: list[Shifts], under: Callable[[Shifts], pd.DataFrame]) -> pd.DataFrame:
    """The ratios `under` each shift and under none, in order.

    `amount` is the size of a shift if they all concern one thing, and else its place in the list.
    """
    subjects = {entry.rpartition(":")[0] for shift in shifts for entry in shift}
    amounts: dict[float, Shifts]
    if len(subjects) == 1 and max(map(len, shifts)) == 1:
        amounts = {float(own[0].rpartition(":")[2]): own for own in shifts if own}
        amounts[1.0 if "=" in subjects.pop() else 0.0] = ()  # a level's odds are multiplied
    else:
        amounts = dict(enumerate(dict.fromkeys([(), *shifts])))
    tables = {
        (", ".join(own) or NO_SHIFT, size): under(own) for size, own in sorted(amounts.items())
    }
    whole = pd.concat(tables, names=["shift", "amount", None])
    return whole.reset_index(["shift", "amount"]).reset_index(drop=True)


def conclusions(table: pd.DataFrame) -> pd.Series:
    """1 where the interval lies above 1, −1 where it lies below, and else 0."""
    return (table["ci_low"] > 1).astype(int) - (table["ci_high"] < 1)


def tipping_points(shifted: pd.DataFrame) -> tuple[str, ...]:
    """A sentence for the first shift, either way from none, that changes a term's conclusion."""
    table = shifted.assign(conclusion=conclusions(shifted)).dropna(subset="odds_ratio")
    sentences, steady = [], 0
    for (name, term), rows in table.groupby(["class", "term"], sort=False):
        for start in np.flatnonzero(rows["shift"] == NO_SHIFT):
            before = rows["conclusion"].iloc[start]
            of_class = f", for class {quoted(str(name))}," if table["class"].nunique() > 1 else ""
            sides = (rows.iloc[start::-1], rows.iloc[start:])
            changes = [own[own["conclusion"] != before].head(1) for own in sides]
            steady += all(own.empty for own in changes)
            sentences += [
                f"{quoted(str(term))}{of_class} tips at the shift {row['shift']}: "
                f"it {CONCLUSIONS[row['conclusion']]} there ({row['odds_ratio']:.3g}, from "
                f"{row['ci_low']:.3g} to {row['ci_high']:.3g}), and {CONCLUSIONS[before]} "
                "without a shift."
                for _, row in pd.concat(changes).iterrows()
            ]
    if not sentences:
        return ("No conclusion tips at any of these shifts.",) if steady else ()
    more = len(sentences) - MOST_TOLD
    return (
        *sentences[:MOST_TOLD],
        *([f"shift.csv shows {counted(more, 'more change')}."] if more > 0 else []),
        *(
            [f"No shift changes the conclusion on {counted(steady, 'other term')}."]
            if steady
            else []
        ),
    )
