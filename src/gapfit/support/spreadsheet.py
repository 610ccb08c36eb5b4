"""CSV that is safe to open in a spreadsheet."""

import re

import pandas as pd

# A lone sign or a signed number is no formula, and "+", "-" and "-1" are common class labels.
_FORMULA = re.compile(r"(?![+-](\d+\.?\d*([eE][+-]?\d+)?)?\Z)\s*[=+\-@]|[\t\r]")


def inert(cell: object) -> object:
    """The cell, behind an apostrophe if a spreadsheet would run it as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def to_csv(frame: pd.DataFrame) -> bytes:
    """The frame as UTF-8 CSV, without its index and with no live formula."""
    safe = frame.rename(columns=inert)
    for position, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, safe.iloc[:, position].astype("category").map(inert))
    return safe.to_csv(index=False, lineterminator="\n").encode()
