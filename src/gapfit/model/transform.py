"""Fills, put back into the frame whose gaps they were made for."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from gapfit.support.arrays import Floats, Ints
from gapfit.tables.columns.align import find_columns, name_by_position
from gapfit.tables.columns.cells import to_levels
from gapfit.tables.columns.encode import new_rows
from gapfit.tables.read.frames import raw_frame
from gapfit.tables.spelling import level_key
from gapfit.tables.table import Column, Schema
from gapfit.terms.contract import GAP


def places_in(schema: Schema, frame: pd.DataFrame) -> list[int]:
    """Where the frame has each of the schema's columns."""
    raw = new_rows(schema, frame, "The data frame")
    if not raw.has_header:
        name_by_position(schema, raw)
    return find_columns(schema, raw, [column.name for column in schema.columns])


def put_back(
    cells: "pd.Series[Any]", column: Column, gaps: Ints, fills: Floats
) -> "pd.Series[Any]":
    """`cells` with `fills`, numbers or level indices, at the places `gaps`.

    The other cells stay as they are, and so does the dtype if it can hold the fills.
    """
    if not len(gaps):
        return cells
    new = _as_levels(cells, column, fills) if column.levels else _as_numbers(cells, column, fills)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.cat.add_categories(pd.Index(new).unique().difference(cells.cat.categories))
    for dtype in (cells.dtype, np.dtype(float), np.dtype(object)):
        try:
            result = cells.astype(dtype)
            result.iloc[gaps] = new
            break
        except (TypeError, ValueError):  # this dtype would change a fill, or a cell
            continue
    return result


def _as_numbers(cells: "pd.Series[Any]", column: Column, fills: Floats) -> Any:
    if isinstance(cells.dtype, pd.StringDtype):
        # Only a decimal comma can be followed by other than three digits.
        mark = "," if cells.str.contains(r"\d,(?:\d\d?|\d{4,})(?:\D|$)").any() else "."
        return [f"{repr(v).replace('.', mark)} {column.unit}".rstrip() for v in fills.tolist()]
    return pd.to_timedelta(fills, "D") if cells.dtype.kind == "m" else fills


def _as_levels(cells: "pd.Series[Any]", column: Column, fills: Floats) -> Any:
    """Each level as these cells spell it or, if none has it, as the training table did."""
    distinct = cells.drop_duplicates()
    found = to_levels(raw_frame(distinct.to_frame(), "The data frame"), 0, column.missing)
    spelled = {found.keys[i]: cell for i, cell in zip(found.codes, distinct, strict=True) if i >= 0}

    def cell(level: int) -> object:
        if level == len(column.levels):
            return GAP
        names = [column.levels[level], *column.codes[level : level + 1]]
        for name in names:
            if level_key(name) in spelled:
                return spelled[level_key(name)]
        if types.is_bool_dtype(cells.dropna().infer_objects()):
            return names[-1].lower() in ("true", "1")
        if types.is_numeric_dtype(cells.dropna().infer_objects()):
            number = pd.to_numeric(names[-1], errors="coerce")
            return names[0] if np.isnan(number) else number
        return names[0]

    levels, which = np.unique(fills.astype(int), return_inverse=True)
    return pd.Series([cell(level) for level in levels.tolist()]).to_numpy()[which]
