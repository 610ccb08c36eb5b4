"""The model as plain tables, from which a prediction can be worked out by hand or in SQL."""

import numpy as np
import pandas as pd

from gapfit.logistic.fit import unscaled
from gapfit.model.predictions import output_names, toward_positive
from gapfit.support.arrays import Floats
from gapfit.tables.table import Schema
from gapfit.terms.design import Design

INTERCEPT = "(intercept)"


def coefficients(schema: Schema, design: Design, theta: Floats) -> pd.DataFrame:
    theta = toward_positive(schema) * unscaled(theta, design.center, design.scale) + 0.0
    terms = [INTERCEPT, *design.names(schema)]
    table = {"term": terms * len(theta), "class": np.repeat(output_names(schema), len(terms))}
    table["theta"] = theta.ravel()
    if len(theta) > 1:
        table["theta_against_last_class"] = (theta - theta[-1]).ravel()
    table["effect"] = (theta * [np.nan, *design.spread]).ravel()
    return pd.DataFrame(table)


def significant(table: pd.DataFrame, digits: int = 9) -> pd.DataFrame:
    # Values that were rounded before often end in an exact 5. The nudge settles which way they go.
    result, nudge = table.copy(), 1 + 1e-12
    for place, dtype in enumerate(table.dtypes):
        if dtype == "float64":
            result.isetitem(
                place, [float(f"{v * nudge:.{digits}g}") for v in table.iloc[:, place].tolist()]
            )
    return result
