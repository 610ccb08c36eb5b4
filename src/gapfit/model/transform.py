"""Fills, put back into the frame whose gaps they were made for."""

import re
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from gapfit.support.arrays import Floats, Ints
from gapfit.tables.columns.align import find_columns, name_by_position, split_as_in_training
from gapfit.tables.columns.cells import to_levels
from gapfit.tables.columns.encode import new_rows
from gapfit.tables.read.frames import raw_frame
from gapfit.tables.spelling import level_key
from gapfit.tables.table import Column, Schema
from gapfit.terms.contract import GAP


def filled_copy(
    schema: Schema, frame: pd.DataFrame, values: Floats, filled: Floats
) -> pd.DataFrame:
    """A copy of `frame`, which was read as `values`, with what `filled` has in their gaps."""
    raw, frame = new_rows(schema, frame, "The data frame"), frame.copy()
    if not raw.has_header:
        name_by_position(schema, raw)
    in_frame = {name: place for place, name in enumerate(raw.names)}
    split_as_in_training(schema, raw)
    halves = {p: (name, side) for name, parts in raw.pairs.items() for side, p in enumerate(parts)}
    for j, found in enumerate(find_columns(schema, raw, [own.name for own in schema.columns])):
        if not len(gaps := np.flatnonzero(np.isnan(values[:, j]))):
            continue
        name, side = halves.get(raw.names[found], (raw.names[found], None))
        cells, fills = frame.iloc[:, in_frame[name]], schema.columns[j].untamed(filled[gaps, j])
        if side is None:
            cells = put_back(cells, schema.columns[j], gaps, fills)
        else:
            cells = _with_fills(cells, gaps, _as_pairs(cells.iloc[gaps], side, fills))
        frame.isetitem(in_frame[name], cells)  # type: ignore[arg-type]
    return frame


def put_back(
    cells: "pd.Series[Any]", column: Column, gaps: Ints, fills: Floats
) -> "pd.Series[Any]":
    """`cells` with `fills`, numbers or level indices, at the places `gaps`."""
    if not len(gaps):
        return cells
    new = _as_levels(cells, column, fills) if column.levels else _as_numbers(cells, column, fills)
    return _with_fills(cells, gaps, new)


def _with_fills(cells: "pd.Series[Any]", gaps: Ints, new: Any) -> "pd.Series[Any]":
    """The other cells stay as they are, and so does the dtype if it can hold the new ones."""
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


def _as_pairs(cells: "pd.Series[Any]", side: int, fills: Floats) -> list[str]:
    """Cells such as 120/80, each with a fill as its first or second number."""
    pairs = []
    for cell, fill in zip(cells, fills, strict=True):
        halves = [half if re.search(r"\d", half) else "?" for half in str(cell).partition("/")[::2]]
        halves[side] = np.format_float_positional(fill, trim="-")
        pairs.append("/".join(halves))
    return pairs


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
