"""Raw rows as values, by a schema that is already known."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gapfit.support.arrays import Floats
from gapfit.support.words import counted, listed
from gapfit.tables.columns.align import find_columns, name_by_position
from gapfit.tables.columns.cells import recode, to_levels, to_numbers
from gapfit.tables.columns.checkbox import read_checkbox
from gapfit.tables.columns.extremes import is_far
from gapfit.tables.read.frames import raw_frame
from gapfit.tables.read.raw import Raw, Text, numbered
from gapfit.tables.settings import DataSettings
from gapfit.tables.spelling import level_key, quoted
from gapfit.tables.table import Column, Finding, Schema

_AS_NUMBER = {"true": "1", "false": "0"}
_SYNONYMS = _AS_NUMBER | {number: word for word, number in _AS_NUMBER.items()}


def frame_values(schema: Schema, frame: pd.DataFrame) -> tuple[Floats, list[Finding]]:
    """The rows' values in the schema's column order, and what is odd about them.

    An unknown level becomes the pooled level if the column has one, or else a gap.
    """
    raw = new_rows(schema, frame, "The data frame")
    if not raw.has_header:
        name_by_position(schema, raw)
    return encode_raw(schema, raw), raw.findings


def class_values(schema: Schema) -> NDArray[Any]:
    """The classes in the type that the target had."""
    if schema.class_type == "boolean":
        return np.array([name.lower() == "true" for name in schema.classes])
    dtype = {"text": object, "integer": np.int64, "float": np.float64}[schema.class_type]
    return np.array(schema.classes).astype(dtype)


def new_rows(schema: Schema, frame: pd.DataFrame, source: str, decimal: str = "auto") -> Raw:
    """A frame as a raw table, which has no header if its names merely count the columns."""
    raw = raw_frame(frame, source, decimal)
    labels: list[Any] = list(frame.columns)
    counts: list[list[Any]] = [list(range(len(labels))), numbered(len(labels))]
    if "0" not in schema.source_columns:  # else 1, 2, ... are the names that it was trained with
        counts.append(list(range(1, len(labels) + 1)))
    if labels and labels in counts:
        raw.has_header = raw.names == list(schema.source_columns)
    elif (
        0 in labels
        and all(isinstance(label, int) for label in labels)
        and list(schema.source_columns) == numbered(len(schema.source_columns))
    ):
        raw.names = [str(label + 1) for label in labels]  # pandas counts from 0, files from 1
    return raw


def encode_raw(
    schema: Schema,
    raw: Raw,
    settings: DataSettings | None = None,
    more_codes: Sequence[tuple[str, ...]] = (),
) -> Floats:
    """`more_codes` are gap codes that only this table has, for each of its columns."""
    places = find_columns(schema, raw, [column.name for column in schema.columns])
    columns, unknown, far = [], [], []
    for column, place in zip(schema.columns, places, strict=True):
        if more_codes:
            column = replace(column, missing=column.missing + more_codes[place])
        if column.levels:
            values, count = _level_indices(column, raw, place)
            if count:
                unknown.append(f"{quoted(column.name)} ({counted(count, 'row')})")
        else:
            cells = raw.columns[place]
            if isinstance(cells, Text) and len(cells.words) <= 3:
                words = [_AS_NUMBER.get(word.lower(), word) for word in cells.words]
                raw.columns[place] = replace(cells, words=words)
            values = to_numbers(raw, place, column, settings, is_settled=True)
            if column.span and (is_odd := is_far(values, column.span)).any():
                low, high = column.span
                far.append(
                    f"{quoted(column.name)} ({counted(int(is_odd.sum()), 'row')}: "
                    f"{values[is_odd.argmax()]:g} against {low:g} to {high:g})"
                )
        columns.append(values)
    if unknown:
        raw.note(
            f"Levels that are unseen or rare in training stand in {listed(unknown)}.",
            "They count as the pooled level, as a checkbox's blank, or else as gaps.",
            "If they are many, check that both tables spell their levels alike.",
            kind="column",
        )
    if far:
        raw.note(
            f"Numbers far outside the training range stand in {listed(far)}.",
            "The model is overconfident about such rows.",
            "Check for a slip, a code for a gap, or another unit, such as 92 for 92%.",
            kind="column",
        )
    return side_by_side(columns)


def side_by_side(columns: Sequence[Floats]) -> Floats:
    """The columns as one array in C order, copied in blocks that stay in the cache."""
    values = np.empty((len(columns[0]), len(columns)))
    for start in range(0, len(values), 4096):
        rows = slice(start, start + 4096)
        values[rows] = np.array([column[rows] for column in columns]).T
    return values


def _level_indices(column: Column, raw: Raw, place: int) -> tuple[Floats, int]:
    levels = to_levels(raw, place, column.missing)
    if column.is_checkbox:
        return read_checkbox(column.name, levels, column.levels[0])
    index = {
        level_key(spelling): float(level)
        for spellings in (column.codes, column.levels)
        for level, spelling in enumerate(spellings)
    }
    index = {_SYNONYMS[key]: level for key, level in index.items() if key in _SYNONYMS} | index
    otherwise = len(column.levels) - 1.0 if column.pooled else np.nan
    unknown = levels.counts[[key not in index for key in levels.keys]].sum()
    return recode(levels, [index.get(key, otherwise) for key in levels.keys]), int(unknown)
