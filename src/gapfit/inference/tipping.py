"""Odds ratios under several shifts of the gaps."""

from collections.abc import Callable

import pandas as pd

Shifts = tuple[str, ...]  # the entries of one inference.shift

NO_SHIFT = "none"


def shifted_ratios(shifts: list[Shifts], under: Callable[[Shifts], pd.DataFrame]) -> pd.DataFrame:
    """The ratios `under` each shift and under none, in order.

    `amount` is the size of a shift if they all concern one thing, and else its place in the list.
    """
    amounts: dict[float, Shifts]
    if subject := shared_subject(shifts):
        amounts = {float(own[0].rpartition(":")[2]): own for own in shifts if own}
        amounts[1.0 if "=" in subject else 0.0] = ()  # a level's odds are multiplied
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


def shared_subject(shifts: list[Shifts]) -> str:
    """The column or the level that is shifted, if each of `shifts` concerns only that one."""
    subjects = {entry.rpartition(":")[0] for shift in shifts for entry in shift}
    return subjects.pop() if len(subjects) == 1 and max(map(len, shifts)) == 1 else ""
