"""The model as plain tables, from which a prediction can be worked out by hand or in SQL.

Numbers that come from sums are rounded well above their last bits, in which processors differ.
"""

from collections.abc import Sequence
from itertools import product
from typing import TypeGuard

import numpy as np
import pandas as pd

from gapfit.impute import mean, model
from gapfit.impute.contract import BaseFiller
from gapfit.logistic.fit import unscaled
from gapfit.model.predictions import output_names, toward_positive
from gapfit.support.arrays import Floats
from gapfit.tables.new_rows.encode import gap_numbers
from gapfit.tables.table import GAP, Column, Schema
from gapfit.terms.design import Design

INTERCEPT = "(intercept)"
DECIMALS = 9
MOST_FILL_WEIGHTS = 200_000
# By kind of term: how its lines in shapes.csv apply. Any other kind goes by its own name.
RULES = {
    "number": "per_unit",
    "curve": "point",
    "levels": "level",
    "indicator": "missing",
    "value": "equals",
}


def plain_tables(
    schema: Schema, filler: BaseFiller, design: Design, theta: Floats
) -> dict[str, pd.DataFrame | None]:
    """By file name, and None for a file that this model does not have."""
    shapes, pairs = _shapes_and_pairs(schema, design, toward_positive(schema) * theta)
    return {
        "theta.csv": significant(coefficients(schema, design, theta)),
        "columns.csv": _columns(schema, filler),
        "codes.csv": _codes(schema),
        "shapes.csv": shapes,
        "pairs.csv": pairs,
        "fills.csv": _regressions(schema, filler) if has_regressions(filler) else None,
    }


def has_regressions(filler: BaseFiller) -> TypeGuard[model.Filler]:
    """Whether its fills are regressions, and few enough for a table."""
    if not isinstance(filler, model.Filler):
        return False
    width = filler.expansion.starts[-1]
    return bool(
        len(filler.first_weight) * width**2 <= MOST_FILL_WEIGHTS
        and width == filler.weights.shape[1]
    )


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


def _columns(schema: Schema, filler: BaseFiller) -> pd.DataFrame:
    fills = filler.constants if isinstance(filler, mean.Filler) else None
    table = pd.DataFrame(
        {
            "column": column.name,
            "type": "checkbox" if column.is_checkbox else "category" if column.levels else "number",
            "unit": column.unit or None,
            "clip_low": column.clip[0] if column.clip else np.nan,
            "clip_high": column.clip[1] if column.clip else np.nan,
            "softness": column.softness or np.nan,
            "other_levels": _other_levels(column),
            "fill": None if fills is None else _cell(column, fills[place]),
        }
        for place, column in enumerate(schema.columns)
    )
    if has_regressions(filler):
        expansion = filler.expansion
        table["fill"] = list(map(_cell, schema.columns, expansion.typical))
        bounds = expansion.typical + expansion.spread * filler.bounds[expansion.starts[:-1]].T
        table["fill_low"], table["fill_high"] = np.where(schema.levels, np.nan, bounds)
    return table


def _other_levels(column: Column) -> str | None:
    """What a level counts as that the model does not know."""
    if not column.levels:
        return None
    return column.levels[-1] if column.pooled or column.is_checkbox else GAP


def _codes(schema: Schema) -> pd.DataFrame:
    lines = []
    for column in schema.columns:
        gaps = dict.fromkeys([*column.missing, *map(_text, gap_numbers(column).tolist())])
        lines += [(column.name, code, GAP) for code in gaps]
        lines += [(column.name, level, level) for level in column.levels]
        lines += [(column.name, *pair) for pair in zip(column.codes, column.levels, strict=False)]
    return pd.DataFrame(lines, columns=["column", "cell", "counts_as"]).drop_duplicates(
        ["column", "cell"]
    )


def _shapes_and_pairs(
    schema: Schema, design: Design, theta: Floats
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    intercepts, tables = design.tables(schema, theta)
    classes = output_names(schema)
    shapes: list[tuple[object, ...]] = [
        (INTERCEPT, "intercept", "", *line) for line in zip(classes, intercepts, strict=True)
    ]
    pairs = []
    for term, table in zip(design.terms, tables, strict=True):
        names = [schema.columns[source].name for source in term.sources]
        places = product(*([_text(point) for point in axis] for axis in term.axes(schema)), classes)
        for (*points, name), log_odds in zip(places, table.ravel().tolist(), strict=True):
            if len(points) == 2:
                pairs.append((names[0], points[0], names[1], points[1], name, log_odds))
            else:
                shapes.append((names[0], RULES.get(term.KIND, term.KIND), *points, name, log_odds))
    shape_keys = ["column", "rule", "value", "class"]
    pair_keys = ["column_1", "value_1", "column_2", "value_2", "class"]
    return _summed(shapes, shape_keys), _summed(pairs, pair_keys) if pairs else None


def _summed(lines: Sequence[tuple[object, ...]], keys: list[str]) -> pd.DataFrame:
    """One line for each key, since a column may have two terms of a kind."""
    table = pd.DataFrame(lines, columns=[*keys, "log_odds"])
    table = table.groupby(keys, sort=False, as_index=False).sum()
    # A weight per unit is a single quotient, and may be tiny.
    is_weight = table.get("rule", "") == RULES["number"]
    return table.assign(
        log_odds=np.where(is_weight, table["log_odds"], table["log_odds"].round(DECIMALS)) + 0.0
    )


def _regressions(schema: Schema, filler: model.Filler) -> pd.DataFrame:
    """Each round's model of each column, in the user's units."""
    expansion, sizes = filler.expansion, np.maximum(schema.levels, 1)
    is_number = (schema.levels == 0).repeat(sizes)
    center = np.where(is_number, expansion.typical.repeat(sizes), 0)
    scale = np.where(is_number, expansion.spread.repeat(sizes), 1)
    # (rounds, expanded columns, 1 + expanded columns)
    within_column = np.arange(sizes.sum()) - (expansion.starts[:-1] - 1).repeat(sizes)
    stacked = filler.weights[filler.first_weight.repeat(sizes, axis=1) + within_column]
    weights = unscaled(stacked, center, scale) * scale[:, None]
    weights[:, :, 0] += center
    lines = (weights != 0) | (np.arange(weights.shape[2]) == 0)
    rounds, outputs, inputs = np.nonzero(lines)
    names = np.array([INTERCEPT, *np.repeat([c.name for c in schema.columns], sizes)], object)
    levels = np.array(["", *(level for c in schema.columns for level in c.levels or [""])])
    return pd.DataFrame(
        {
            "round": rounds + 1,
            "column": names[1:][outputs],
            "level": levels[1:][outputs],
            "input": names[inputs],
            "input_level": levels[inputs],
            "weight": weights[lines],
        }
    )


def _cell(column: Column, value: float) -> str:
    return (*column.levels, GAP)[int(value)] if column.levels else _text(float(value))


def _text(value: float | str) -> str:
    return value if isinstance(value, str) else repr(float(value)).removesuffix(".0")
