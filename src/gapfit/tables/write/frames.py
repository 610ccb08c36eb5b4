"""New cells in a data frame, in the types and the spellings that it has."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from gapfit.support.arrays import Floats, Ints
from gapfit.tables.cells.spelling import level_key
from gapfit.tables.columns.values import to_levels
from gapfit.tables.read.frames import raw_frame
from gapfit.tables.table import GAP, Column
from gapfit.tables.write.changes import Change, NewCells


def changed_frame(
    frame: pd.DataFrame, changes: list[Change], is_exact: bool = False
) -> pd.DataFrame:
    """A copy. A number is rounded to what its column can hold, unless it `is_exact`."""
    frame = frame.copy()
    for change in changes:
        cells = _changed(frame.iloc[:, change.place], change, is_exact)
        frame.isetitem(change.place, cells)  # type: ignore[arg-type]
    return frame


def _changed(cells: "pd.Series[Any]", change: Change, is_exact: bool) -> "pd.Series[Any]":
    new = change.new
    values: Any = new.values
    if (new.column.levels or cells.dtype.kind in "iuf") and (rows := _donors(new)) is not None:
        return cells.take(rows).set_axis(cells.index)
    if new.column.levels:
        values = _as_levels(cells, new.column, values)
    elif types.infer_dtype(cells.dropna()) == "string" or isinstance(cells.dtype, pd.StringDtype):
        values = change.in_words(values)
    elif cells.dtype.kind == "m":
        values = pd.to_timedelta(values, "D").as_unit("ns" if is_exact else cells.dt.unit)
    elif cells.dtype.kind == "f" and not is_exact:
        values = values.astype(cells.dropna().to_numpy().dtype)
    return _with_cells(cells, new.rows, values)


def _donors(new: NewCells) -> Ints | None:
    """For each row, one whose cell it takes. None unless every new value is an observed one."""
    if new.observed is None:
        return None
    distinct, first = np.unique(new.observed, return_index=True)
    found = np.searchsorted(distinct, new.values).clip(max=len(distinct) - 1)
    rows = np.arange(len(new.observed))
    rows[new.rows] = first[found]
    return rows if (distinct[found] == new.values).all() else None


def _with_cells(cells: "pd.Series[Any]", gaps: Ints, new: Any) -> "pd.Series[Any]":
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
