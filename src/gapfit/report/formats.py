"""Numbers and names as people read them."""

from dataclasses import replace
from typing import Any

import pandas as pd

from gapfit.support.words import called
from gapfit.tables.table import Schema

NO_FIGURE = "–"
PERCENTAGES = (
    "rate",
    "accuracy",
    "sensitivity",
    "specificity",
    "ppv",
    "npv",
    "wrong",
    "information",
)


def short(value: Any, digits: int = 3) -> str:
    """A number of any size in a few significant digits; anything else as text."""
    if pd.isna(value):
        return NO_FIGURE
    if pd.api.types.is_bool(value):
        return str(value).lower()
    if isinstance(value, str):
        return value
    text = f"{float(f'{value:.{digits}g}') + 0.0:.{max(digits, 6)}g}"
    mantissa, _, exponent = text.partition("e")
    return (f"{mantissa}e{int(exponent)}" if exponent else text).replace("-", "−")


def exact(value: Any) -> str:
    """A setting's value."""
    return str(value) if pd.api.types.is_integer(value) else short(value, 6)


def score(value: Any, name: str = "") -> str:
    """A rate as a percentage, and any other score with three decimals."""
    if pd.isna(value) or abs(value) >= 1000:
        return short(value)
    text = f"{value:z.1%}" if name.endswith(PERCENTAGES) else f"{value:z.3f}"
    return text.replace("-", "−")


def two_places(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−") if abs(value) < 100 else short(value)


def span(low: str, high: str) -> str:
    return NO_FIGURE if NO_FIGURE in (low, high) else f"{low} to {high}"


def class_name(name: str) -> str:
    return called(name, "class", quotes=False)


def column_name(name: str) -> str:
    return called(name, "column", quotes=False)


def for_display(schema: Schema) -> Schema:
    """With "column 5" for "5", so that the names of its terms say so too."""
    columns = (replace(column, name=column_name(column.name)) for column in schema.columns)
    return replace(schema, columns=tuple(columns))


def per(step: float) -> str:
    """What follows a number's name beside its odds ratio."""
    return "" if pd.isna(step) or round(step, 9) == 1 else f", per {step:,.10g}"


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else score(value)
