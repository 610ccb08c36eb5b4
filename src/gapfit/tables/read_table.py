"""A file as a data frame."""

from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from gapfit.support.errors import InputError, suggest
from gapfit.support.keys import parse
from gapfit.tables.cells.spelling import tidy_all
from gapfit.tables.cells.text import Text
from gapfit.tables.columns.codes_and_pairs import with_codes
from gapfit.tables.columns.kinds import TypeInference
from gapfit.tables.columns.values import gap_mask, has_fraction
from gapfit.tables.read.formats import expected_from, read_raw
from gapfit.tables.read.text.body import for_columns
from gapfit.tables.settings import DataSettings

READER_KEYS = (
    *("separator", "decimal", "header", "skip_rows", "encoding", "sheet", "bad_rows", "missing"),
    *("not_missing", "header_rows", "categorical", "numeric", "ignore"),
)


def read_table(path: str | PathLike[str], **reader_keys: Any) -> pd.DataFrame:
    """Read delimited text, a workbook, Parquet, SPSS, Stata, SAS, ARFF or JSON Lines.

    Numbers come as floats or integers, everything else as text, and gaps as NaN. The columns of a
    file without a header are named "1", "2", ... Each guess has a key that overrides it:
    `separator`, `decimal`, `header`, `header_rows`, `skip_rows`, `encoding` and `sheet`. `missing`
    adds codes for a gap, as in `missing={"pulse": [0]}`, and `bad_rows="skip"` leaves out ragged
    rows. `categorical`, `numeric` and `ignore` list columns. Raises `InputError` for a file that
    is faulty or ambiguous.
    """
    for name in reader_keys:
        if name not in READER_KEYS:
            raise InputError(f'read_table has no key "{name}". {suggest(name, READER_KEYS)}')
    settings = parse(DataSettings, reader_keys, "data.")
    raw = with_codes(
        read_raw(path, settings, expected_from(settings)).without_blank_tail(), settings
    )
    inference = TypeInference(raw, settings)
    places = [place for place in range(len(raw.names)) if place not in inference.ignored]
    columns = for_columns(partial(_frame_column, inference), places, len(raw.rows))
    return pd.DataFrame(dict(zip([raw.names[p] for p in places], columns, strict=True)), copy=False)


def _frame_column(inference: TypeInference, place: int) -> "NDArray[Any] | pd.Series[Any]":
    raw = inference.raw
    if numeric := inference.as_numbers(place):
        values = numeric.values
        if has_fraction(values):
            return np.require(values, requirements="W")
        if not (abs(values) >= 2**53).any():  # longer integers stay text, with every digit
            has_gaps = np.isnan(values).any()
            return np.require(values, np.float64 if has_gaps else np.int64, requirements="W")
        if not isinstance(cells := raw.columns[place], Text) and cells.dtype.kind == "f":
            return np.require(values, requirements="W")
    text = raw.text(place)
    words = tidy_all(text.words)
    is_gap = gap_mask(text, inference.declared_codes[place])
    if is_gap.all():
        return np.full(len(raw.rows), np.nan)
    column = pd.Series(
        pa.array(words, pa.large_string(), mask=is_gap).take(text.codes), dtype="str"
    )
    is_declared = place in inference.categorical or raw.fields[place].is_categorical
    return column.astype("category") if is_declared else column
