"""Numbers as people read them."""

from typing import Any

import pandas as pd

NO_FIGURE = "–"
PERCENTAGES = ("error_rate", "accuracy", "sensitivity", "specificity", "wrong", "information")


def short(value: Any, digits: int = 3) -> str:
    """A number of any size in a few significant digits; anything else as text."""
    if pd.isna(value):
        return NO_FIGURE
    if pd.api.types.is_bool(value):
        return str(value).lower()
    if isinstance(value, str):
        return value
    text = f"{float(f'{value:.{digits}g}') + 0.0:g}"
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
