"""Which odds ratios the rows can support, and what to say of the others."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from gapfit.support.arrays import Floats
from gapfit.support.words import counted
from gapfit.tables.spelling import quoted_list
from gapfit.tables.table import Dataset, Finding

CASES_PER_TERM = 5  # of the rarest class (Vittinghoff and McCulloch 2007)
FEWEST_ROWS = 5  # or groups of rows, behind a term
MOST_COEFFICIENTS = 1000
# An interval's upper end over its lower. Complete separation alone gives about 1,000.
WIDE, BOUNDLESS = 100, 10_000

# The notes beside the ratios. With these there is no ratio:
TOO_FEW_GROUPS = f"the rows come from fewer than {FEWEST_ROWS} groups"
TOO_FEW_ROWS = f"fewer than {FEWEST_ROWS} rows, or groups of rows, have it"
TOO_MANY_TERMS = "too many terms for the rows of the rarest class"
TOO_LARGE = f"more than {MOST_COEFFICIENTS:,} coefficients"
UNDETERMINED = "the table cannot tell it from other terms"
# And with these there is one:
FEW_CASES = f"not for quoting: the rarest class has under {CASES_PER_TERM} rows for each term"
DIRECTION_ONLY = "not for quoting: the rows show at most its direction"
BENT = "its shape is bent, so this is only an average per unit"


def judged(table: pd.DataFrame, steps: Floats, has_few_cases: bool) -> pd.Series:
    """The note that each ratio has earned. `steps` suit each term's spread, in its own steps."""
    span = (np.log(table["ci_high"]) - np.log(table["ci_low"])) * steps
    notes = {
        UNDETERMINED: ~(span <= np.log(BOUNDLESS)),
        TOO_MANY_TERMS: has_few_cases & (span > np.log(WIDE)),
        FEW_CASES: np.full(len(table), has_few_cases),
        DIRECTION_ONLY: span > np.log(WIDE),
    }
    return pd.Series(np.select(list(notes.values()), list(notes), ""), table.index)


def odds_findings(
    table: pd.DataFrame, data: Dataset, unused: Collection[str] = ()
) -> Iterator[Finding]:
    """Why figures of `odds_ratios` are absent or weak. The model does without `unused` columns."""
    terms, notes = counted(table["term"].nunique(), "term"), set(table["note"])
    cases = counted(int(np.bincount(data.train.labels).min()), "row")
    why = (
        f"Each term needs about {CASES_PER_TERM} rows of every class, or its ratio is mostly "
        "chance. The model's predictions and scores are not affected."
    )
    remedy = "Name the few columns that you want ratios for, with data.use."

    def with_note(note: str) -> str:
        return quoted_list(table.loc[table["note"] == note, "term"].unique())

    if TOO_FEW_GROUPS in notes:
        groups, by = len(np.unique(data.train.groups)), quoted_list(data.grouped_by)
        yield Finding(
            "odds_of_few_groups",
            f"There are no odds ratios, because {by} makes only {counted(groups, 'group')}.",
            f"Intervals that allow for groups need at least {FEWEST_ROWS} of them.",
            "For ratios within these groups, make the column a predictor: leave data.group out, "
            "and list it in data.categorical.",
        )
    elif FEW_CASES in notes:
        seen = f"Do not quote the odds ratios: {terms} rest on {cases} of the rarest class."
        yield Finding("odds_of_few_cases", seen, why, remedy)
    elif notes & {TOO_MANY_TERMS, TOO_LARGE}:
        cause = (
            f"give {TOO_LARGE}" if TOO_LARGE in notes else f"are too many for {cases} of a class"
        )
        yield Finding(
            "odds_unreadable", f"The odds ratios cannot be read: {terms} {cause}.", why, remedy
        )
    if TOO_FEW_ROWS in notes:
        yield Finding(
            "odds_of_few_rows",
            f"Too few rows have {with_note(TOO_FEW_ROWS)} to give an odds ratio.",
            f"A ratio from fewer than {FEWEST_ROWS} rows would describe those rows alone.",
            "If you need one, merge the rare values with related ones.",
        )
    if UNDETERMINED in notes:
        yield Finding(
            "odds_undetermined",
            f"There is no odds ratio for {with_note(UNDETERMINED)}.",
            "Other terms say the same or nearly so, and the rows cannot tell whose effect it is.",
            "Keep one of the columns that repeat each other, and list the rest in data.ignore.",
        )
    if unused and table["odds_ratio"].notna().any():
        yield Finding(
            "odds_adjusted",
            f"The odds ratios adjust for all {counted(len(data.schema.columns), 'predictor')}, "
            f"also for {quoted_list(unused)}, which the model does without.",
            "Ratios of columns that were picked for their effect would come out too large.",
            "To adjust for fewer, name them in data.use.",
        )
