"""A data frame of any dtypes as a raw table. The frame is never changed."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from gapfit.support.errors import InputError
from gapfit.support.words import tidy
from gapfit.tables.cells.numbers import Mark, chosen_mark
from gapfit.tables.cells.text import Cells, Text, spell
from gapfit.tables.limits import check_size
from gapfit.tables.read.raw import Field, Origin, Raw


def raw_frame(frame: pd.DataFrame, source: str, decimal: str = "auto") -> Raw:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{source} must be a pandas DataFrame, not {type(frame).__name__}.")
    check_size(source, *frame.shape)
    mark = chosen_mark(decimal)
    header = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
    columns = [_cells(column, mark) for _, column in frame.items()]
    has_gaps = any(not isinstance(own, Text) and np.isnan(own).any() for own in columns)
    gap_words = frozenset([""] if has_gaps else [])
    origin = Origin(source, partial(_locate, frame.index), "at ", gap_words=gap_words)
    categories = np.flatnonzero(frame.dtypes == "category").tolist()
    raw = Raw.of(origin, header, columns, len(frame), mark)
    return raw.with_fields(is_categorical=dict.fromkeys(categories, True))


def raw_of_file(frame: pd.DataFrame, source: str, decimal: str = "auto") -> Raw:
    """For a frame that a library has read, and whose index the user has never seen."""
    return raw_frame(frame, source, decimal).with_origin(locate="row {}".format, preposition="")


def _locate(index: "pd.Index[Any]", row: int) -> str:
    """An index that does more than count rows may name patients, and so stays out of findings."""
    if index.name is None and types.is_integer_dtype(index):
        return f"index {index[row - 1]}"
    return f"position {row - 1}"


def with_index(raw: Raw, frame: pd.DataFrame) -> Raw:
    """The frame's named index as further columns. It often holds the patient or the date."""
    for level, name in enumerate(frame.index.names):
        if raw.has_header and isinstance(name, str) and tidy(name) not in ("", *raw.names):
            cells = _cells(frame.index.get_level_values(level).to_series(), raw.decimal)
            raw = replace(raw, fields=(*raw.fields, Field(tidy(name), cells, is_index=True)))
    return raw


def _cells(column: "pd.Series[Any]", mark: Mark | None) -> Cells:
    dtype = column.dtype
    is_plain = isinstance(dtype, np.dtype) and dtype.kind in "iuf"
    if is_plain or (types.is_integer_dtype(dtype) and not column.hasnans):
        return column.to_numpy()
    is_long = types.is_integer_dtype(dtype) and (column.abs() >= 2**53).any()  # a float would round
    if types.is_float_dtype(dtype) or (types.is_integer_dtype(dtype) and not is_long):
        return column.to_numpy(np.float64, na_value=np.nan)
    if dtype.kind == "m":  # a duration is a measurement, in days
        return np.asarray(column.dt.total_seconds().astype(np.float64) / 86_400)
    try:
        return Text.of(column.array, partial(spell, mark=mark))
    except (TypeError, NotImplementedError):  # cells that cannot be hashed, such as lists
        return Text.of(column.astype(object).map(str, na_action="ignore"))
