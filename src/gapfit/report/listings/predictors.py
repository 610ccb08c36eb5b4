"""What each predictor does, in numbers."""

from functools import partial

import pandas as pd

from gapfit.report.formats import p_value, per, score, short
from gapfit.report.listings.listing import Formats, Listing, of_frame
from gapfit.study.records import Choice

MOST_ROWS = 200


def coefficients(choice: Choice) -> Listing:
    table = choice.model.coefficients()
    formats: Formats = {"term": str, "class": str}
    formats |= dict.fromkeys(table.columns[2:], partial(short, digits=5))
    return of_frame(table, formats, 2, MOST_ROWS)


def odds_ratios(table: pd.DataFrame) -> Listing:
    formats: Formats = dict.fromkeys(["term", "against_level", "class"], str)
    formats |= dict.fromkeys(["odds_ratio", "ci_low", "ci_high"], short)
    formats |= {"p_value": p_value, "missing_information": partial(score, name="information")}
    formats |= dict.fromkeys(table.filter(like="complete_case_").columns, short)
    if table["note"].any():
        formats["note"] = str
    table = table.assign(term=table["term"] + table["per"].map(per))
    return of_frame(table, formats, 3, MOST_ROWS)
