"""Raw rows as values, by a schema that is already known."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.errors import InputError
from gapfit.support.words import called, counted, listed, quoted
from gapfit.tables.cells.spelling import matches, numbered
from gapfit.tables.cells.text import Text
from gapfit.tables.cells.words import Words, sort_words
from gapfit.tables.checks.numbers import USUAL_CODES
from gapfit.tables.columns.values import side_by_side, to_numbers
from gapfit.tables.new_rows import shift
from gapfit.tables.new_rows.align import aligned, level_indices, predictor_places
from gapfit.tables.read.frames import raw_frame
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import Column, Finding, Schema
from gapfit.tables.tagged import with_tagged_gaps

_NOTES = {
    "unknown": (
        "Levels that are unseen or rare in training stand in {}.",
        "They count as the pooled level, as a checkbox's blank, or else as gaps.",
        "If they are many, check that both tables spell their levels alike.",
    ),
    "codes": (
        "Read far numbers in {} as gaps.",
        "Such a value lies far from all of training, as a code for a gap does.",
        "If they are measurements, train on rows like these.",
    ),
    "far": (
        "Numbers far outside the training range stand in {}.",
        "The model has seen nothing like them.",
        "Check for a slip, a code for a gap, or another unit, such as 92 for 92%.",
    ),
}


class Encoded(NamedTuple):
    values: Floats
    shifts: list[shift.ColumnShift]  # one for each of the schema's columns
    remarks: list[tuple[str, Ints]]  # each with the rows that it is about
    findings: list[Finding]  # among them, every line that was skipped
    kept: pd.DataFrame | None = None  # the columns to carry through, as they are written

    def notes(self) -> "pd.Categorical[str]":
        """For each row, what is odd about it, or ""."""
        words, kinds = [""], np.zeros(len(self.values), np.int64)
        for remark, rows in self.remarks:
            earlier, kind = np.unique(kinds[rows], return_inverse=True)
            kinds[rows] = len(words) + kind
            words += [f"{words[own]}; {remark}" if own else remark for own in earlier]
        return pd.Categorical(words).take(kinds)


def frame_values(
    schema: Schema, frame: pd.DataFrame, allow_shift: Sequence[str] | str = ()
) -> Encoded:
    """The rows' values in the schema's column order, and what is odd about them.

    An unknown level becomes the pooled level if the column has one, or else a gap. A batch that
    lies mostly outside a column's range is refused, unless `allow_shift` names the column.
    """
    raw = new_rows(schema, frame, "The data frame")
    encoded = encode_raw(schema, aligned(schema, raw))
    allowed = [allow_shift] if isinstance(allow_shift, str) else list(allow_shift)
    refuse_outside(schema, raw.source, encoded.shifts, allowed, "allow_shift={}".format)
    return encoded


def refuse_outside(
    schema: Schema,
    source: str,
    shifts: list[shift.ColumnShift],
    allowed: Sequence[str],
    as_key: Callable[[list[str]], str],
) -> None:
    names = [column.name for column in schema.columns]
    is_allowed = {place for name in allowed for place in matches(name, names)}
    changed = [
        (column, own)
        for place, (column, own) in enumerate(zip(schema.columns, shifts, strict=True))
        if own.problem == "unit" and not column.may_shift and place not in is_allowed
    ]
    if changed:
        key = as_key([*allowed, *(column.name for column, _ in changed)])
        raise InputError(
            f"{source}: most values lie outside the training range in "
            f"{listed([shift.described(*pair) for pair in changed])}. They are in another unit, or "
            "come from other conditions than the model knows. Convert the numbers or, to score "
            f"them as they are, set {key}."
        )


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
        return replace(raw, has_header=raw.names == list(schema.source_columns))
    if (
        0 in labels
        and all(isinstance(label, int) for label in labels)
        and list(schema.source_columns) == numbered(len(schema.source_columns))
    ):
        # pandas counts from 0, and files from 1.
        return raw.with_fields(name={p: str(label + 1) for p, label in enumerate(labels)})
    return raw


def encode_raw(
    schema: Schema,
    raw: Raw,
    settings: DataSettings | None = None,
    more_codes: Sequence[tuple[str, ...]] = (),
) -> Encoded:
    """Of `aligned` rows. `more_codes` are gap codes that only they have, for each column."""
    places = predictor_places(schema, raw)
    columns, shifts, remarks = [], [], []
    items: dict[str, list[str]] = {kind: [] for kind in _NOTES}
    cells: dict[str, list[str]] = {kind: [] for kind in _NOTES}
    for column, place in zip(schema.columns, places, strict=True):
        name = called(column.name, "column", quotes=False)
        if more_codes:
            column = replace(column, missing=column.missing + more_codes[place])
        if column.levels:
            values, unseen = level_indices(column, raw, place)
            if len(unseen):
                items["unknown"].append(f"{quoted(column.name)} ({counted(len(unseen), 'row')})")
                remarks.append((f"{name} has an unseen level", unseen))
        else:
            sorted_words = _as_in_training(schema, column, raw, place)
            values = to_numbers(raw, place, column, settings, sorted_words, is_settled=True)
        outside = np.flatnonzero(_is_beyond(values, *column.span or (-np.inf, np.inf)))
        is_code = np.isin(values[outside], gap_numbers(column)) if len(outside) else outside > 0
        coded, outside = outside[is_code], outside[~is_code]
        remarks += [(f"{name} was read as a gap", coded)] * bool(len(coded))
        remarks += [(f"{name} is out of range", outside)] * bool(len(outside))
        odd = {
            "codes": coded[~np.isin(values[coded], column.gap_codes)],
            "far": outside[_is_far(column, values[outside])],
        }
        as_written, values = (
            values,
            with_tagged_gaps(values, values[coded]) if len(coded) else values,
        )
        shifts.append(shift.compare(column, values))
        for kind, rows in odd.items():
            if len(rows) and (kind == "codes" or shifts[-1].problem != "unit"):
                line = raw.line(rows[0])
                items[kind].append(
                    f"{quoted(column.name)} ({counted(len(rows), 'row')}, from {line} on)"
                )
                cells[kind].append(f"{as_written[rows[0]]:g}")
        columns.append(column.tamed(values))
    raw = replace(
        raw, findings=(*raw.findings, *shift.findings(raw.source, schema.columns, shifts))
    )
    for kind, (seen, why, remedy) in _NOTES.items():
        if items[kind]:
            quotes = f"The cells: {listed(cells[kind])}." if cells[kind] else ""
            raw = raw.noting(seen.format(listed(items[kind])), why, remedy, "column", quotes)
    return Encoded(side_by_side(columns), shifts, remarks, list(raw.findings))


def _as_in_training(schema: Schema, column: Column, raw: Raw, place: int) -> Words | None:
    """Where the rows do not show what 1,234 means, the training's decimal mark holds if it fits."""
    if not isinstance(text := raw.columns[place], Text):
        return None
    words = sort_words(text, raw.decimal, column.missing, column.unit)
    if words.unsure.any() and (bounds := column.clip or column.span):
        settled = sort_words(
            text, "," if schema.decimal_comma else ".", column.missing, column.unit
        )
        if not _is_beyond(settled.numbers[words.unsure], *bounds).all():
            return settled
    return words


def _is_beyond(values: Floats, low: float, high: float) -> Mask:
    return (values < low) | (values > high)


def gap_numbers(column: Column) -> Floats:
    """All the numbers that count as a gap in new rows, beside those of data.missing."""
    low, high = _ordinary(column) if column.clip else (-np.inf, np.inf)
    if column.clip and column.span:  # on a side where training had far values, more may come
        low = low if column.span[0] >= column.clip[0] else -np.inf
        high = high if column.span[1] <= column.clip[1] else np.inf
    return np.union1d(column.gap_codes, USUAL_CODES[(low > USUAL_CODES) | (high < USUAL_CODES)])


def _is_far(column: Column, outside: Floats) -> Mask:
    """Of numbers outside the range. One that starts near zero would hide kilograms among grams."""
    low, high = column.clip or _ordinary(column)
    return _is_beyond(outside, low, high) | (outside > 0) & (
        outside < (column.span or (0,))[0] / 100
    )


def _ordinary(column: Column) -> tuple[float, float]:
    low, high = column.span or (-np.inf, np.inf)
    return low - 3 * (high - low), high + 3 * (high - low)
