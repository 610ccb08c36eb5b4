"""New cells: where they belong in the source, and how its column spells them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

import numpy as np

from gapfit.support.arrays import Floats, Ints
from gapfit.tables.cells.spelling import level_key
from gapfit.tables.cells.text import Text
from gapfit.tables.cells.words import sort_words
from gapfit.tables.columns.values import gap_mask, to_levels
from gapfit.tables.read.raw import Raw
from gapfit.tables.table import GAP, Column

Speller = Callable[[Floats], list[str]]
_AROUND_NUMBER = re.compile(r"[^\d$€£¥]*([$€£¥]? ?).*[\d.,]\)?-?(.*)")


@dataclass(frozen=True)
class NewCells:
    column: Column
    rows: Ints
    values: Floats  # numbers, or indices of the column's levels
    observed: Floats | None  # the whole column, if a new cell may be a copy of an old one


@dataclass(frozen=True)
class Change:
    place: int  # of the column in the source, where the halves of a pair are one
    new: NewCells
    raw: Raw

    @cached_property
    def in_words(self) -> Speller:
        return _speller(self.raw, self.new.column)


def changes_of(raw: Raw, cells: Iterable[NewCells]) -> list[Change]:
    """`raw` has the columns that the cells are for."""
    by_name = {own.column.name: own for own in cells if len(own.rows)}
    seconds = {second for _, second in raw.pairs.values()}
    news = (
        _joined(raw, own.half_of, by_name) if own.half_of else by_name.get(own.name)
        for own in raw.fields
        if own.name not in seconds
    )
    return [Change(place, new, raw) for place, new in enumerate(news) if new]


def _joined(raw: Raw, name: str, fills: dict[str, NewCells]) -> NewCells | None:
    """A half that is not filled stays as it was written, or as "?"."""
    if not (own := [fills[part].rows for part in raw.pairs[name] if part in fills]):
        return None
    rows, halves = np.unique(np.concatenate(own)), []
    for part in raw.pairs[name]:
        text = raw.text(raw.names.index(part))
        half = np.where(gap_mask(text, ()), "?", np.array(text.words, object))[text.codes]
        if part in fills:
            half[fills[part].rows] = _speller(raw, fills[part].column)(fills[part].values)
        halves.append(half[rows])
    words, which = np.unique(halves[0] + "/" + halves[1], return_inverse=True)
    return NewCells(Column(name, tuple(words)), rows, which.astype(float), None)


def _speller(raw: Raw, column: Column) -> Speller:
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
