"""Fills as cells: in the words of a text file, or in the types of a frame."""

import re
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from gapfit.filling.fills import Fill
from gapfit.filling.gaps import Gaps
from gapfit.model.transform import put_back
from gapfit.support.arrays import Floats, Ints
from gapfit.tables.columns.cells import gap_mask, to_levels
from gapfit.tables.read.raw import Raw, Text
from gapfit.tables.read.words import sort_words
from gapfit.tables.spelling import level_key
from gapfit.tables.table import Column
from gapfit.terms.contract import GAP

Speller = Callable[[Floats], list[str]]

_AROUND_NUMBER = re.compile(r"[^\d$€£¥]*([$€£¥]? ?).*[\d.,]\)?-?(.*)")


def placed(gaps: Gaps, fills: list[Fill]) -> Iterator[tuple[int, Fill]]:
    """Each fill with its column's place in the source. The halves of a pair are joined again."""
    raw, by_name = gaps.raw, {fill.column.name: fill for fill in fills if len(fill.rows)}
    seconds = {second for _, second in raw.pairs.values()}
    firsts = {first: name for name, (first, _) in raw.pairs.items()}
    for place, name in enumerate(name for name in raw.names if name not in seconds):
        if name in firsts:
            if fill := _joined(raw, firsts[name], by_name):
                yield place, fill
        elif name in by_name:
            yield place, by_name[name]


def _joined(raw: Raw, name: str, fills: dict[str, Fill]) -> Fill | None:
    """A half that is not filled stays as it was written, or as "?"."""
    if not (own := [fills[part].rows for part in raw.pairs[name] if part in fills]):
        return None
    rows, halves = np.unique(np.concatenate(own)), []
    for part in raw.pairs[name]:
        text = raw.text(raw.names.index(part))
        half = np.where(gap_mask(text, ()), "?", np.array(text.words, object))[text.codes]
        if part in fills:
            half[fills[part].rows] = speller(raw, fills[part].column)(fills[part].values)
        halves.append(half[rows])
    words, which = np.unique(halves[0] + "/" + halves[1], return_inverse=True)
    return Fill(Column(name, tuple(words)), rows, which.astype(float), "")


def speller(raw: Raw, column: Column) -> Speller:
    """Writes fills as the column writes its own cells: its levels, its decimal mark, its unit."""
    mark = raw.decimal or "."
    if column.name in raw.pairs:
        return lambda values: [column.levels[int(value)] for value in values]
    place = raw.names.index(column.name)
    if column.levels:
        names = np.array([*_level_words(raw, place, column), GAP], object)
        return lambda values: list(names[values.astype(int)])
    if not isinstance(text := raw.columns[place], Text):
        return lambda values: _numbers(values, mark)
    words = sort_words(text, raw.decimal, column.missing, column.unit)
    known = np.flatnonzero(~np.isnan(words.numbers))
    if words.are_durations:  # the nearest that was observed
        return lambda values: [
            text.words[known[abs(words.numbers[known] - v).argmin()]] for v in values
        ]
    example = text.words[known[abs(words.numbers[known]).argmax()]] if len(known) else ""
    match = _AROUND_NUMBER.fullmatch(example.strip())
    before, after = match.groups() if match else ("", f" {column.unit}".rstrip())
    scale = 100 if after.endswith("%") else 1
    return lambda values: [
        f"{before.lstrip()}{word}{after}"
        for word in _numbers(values if scale == 1 else (values * scale).round(10), words.mark)
    ]


def _numbers(values: Floats, mark: str) -> list[str]:
    return [repr(value).removesuffix(".0").replace(".", mark) for value in values.tolist()]


def _level_words(raw: Raw, place: int, column: Column) -> list[str]:
    """The commonest spelling of each level in this table or, if it has none, the level's name."""
    text, found = raw.text(place), to_levels(raw, place, column.missing)
    level_of, spelled = np.full(len(text.words), -1), {}
    level_of[text.codes] = found.codes
    for word in np.argsort(text.counts(), kind="stable"):
        if level_of[word] >= 0:
            spelled[found.keys[level_of[word]]] = text.words[word].strip()
    if raw.decimal and not isinstance(raw.columns[place], Text):
        spelled = {key: word.replace(".", raw.decimal) for key, word in spelled.items()}
    return [
        spelled.get(name) or spelled.get(level_key(name)) or spelled.get(level_key(code), name)
        for name, code in zip_longest(column.levels, column.codes, fillvalue="")
    ]


def filled_frame(frame: pd.DataFrame, gaps: Gaps, fills: list[Fill]) -> pd.DataFrame:
    """A copy of `frame`, which holds the rows and columns that `gaps` was found in."""
    frame = frame.copy()
    places = {column.name: j for j, column in enumerate(gaps.columns) if gaps.is_learned}
    for place, fill in placed(gaps, fills):
        cells, column = frame.iloc[:, place], places.get(fill.column.name)
        is_plain = column is not None and (fill.column.levels or cells.dtype.kind in "iuf")
        if is_plain and (rows := _with_donors(gaps.values[:, column], fill)) is not None:
            frame.isetitem(place, cells.array.take(rows))
        else:
            frame.isetitem(place, _filled(cells, gaps.raw, fill))  # type: ignore[arg-type]
    return frame


def _with_donors(values: Floats, fill: Fill) -> Ints | None:
    """For each row, one whose cell it takes. None unless every fill is an observed value."""
    distinct, first = np.unique(values, return_index=True)
    found = np.searchsorted(distinct, fill.values).clip(max=len(distinct) - 1)
    rows = np.arange(len(values))
    rows[fill.rows] = first[found]
    return rows if (distinct[found] == fill.values).all() else None


def _filled(cells: "pd.Series[Any]", raw: Raw, fill: Fill) -> "pd.Series[Any]":
    column, values = fill.column, fill.values
    if not column.levels and pd.api.types.infer_dtype(cells.dropna()) == "string":
        cells = cells.astype(object) if cells.dtype == "category" else cells.copy()
        cells.iloc[fill.rows] = speller(raw, column)(values)
        return cells
    if not column.levels and cells.dtype.kind == "m":  # a finer fill would change the dtype
        cells = cells.copy()
        cells.iloc[fill.rows] = pd.to_timedelta(values, "D").as_unit(cells.dt.unit)
        return cells
    if not column.levels and cells.dtype.kind == "f":  # and so would a more precise one
        values = values.astype(cells.dropna().to_numpy().dtype)
    return put_back(cells, column, fill.rows, values)
