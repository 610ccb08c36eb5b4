"""Why odds ratios are absent or weak, and the shifts at which a conclusion tips."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from gapfit.inference.support import (
    CASES_PER_TERM,
    FEW_CASES,
    FEWEST_ROWS,
    TOO_FEW_GROUPS,
    TOO_FEW_ROWS,
    TOO_LARGE,
    TOO_MANY_TERMS,
    UNDETERMINED,
)
from gapfit.inference.tipping import NO_SHIFT, conclusions
from gapfit.support.words import counted, quoted, quoted_list
from gapfit.tables.table import Dataset, Finding

MOST_TOLD = 12
CONCLUSIONS = {
    -1: "clearly lowers the odds",
    0: "has no clear effect",
    1: "clearly raises the odds",
}


def odds_findings(
    table: pd.DataFrame, data: Dataset, unused: Collection[str] = ()
) -> Iterator[Finding]:
    """The model does without the `unused` columns."""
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
            "Add rows or, if columns repeat each other, list all but one in data.ignore.",
        )
    if unused and table["odds_ratio"].notna().any():
        yield Finding(
            "odds_adjusted",
            f"The odds ratios adjust for all {counted(len(data.schema.columns), 'predictor')}, "
            f"also for {quoted_list(unused)}, which the model does without.",
            "Ratios of columns that were picked for their effect would come out too large.",
            "To adjust for fewer, name them in data.use.",
        )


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
