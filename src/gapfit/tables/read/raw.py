"""A table as its source holds it, before any column has a kind. Each step returns a new one."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.errors import InputError, suggest
from gapfit.support.keys import override
from gapfit.support.words import quoted, quoted_list, tidy
from gapfit.tables.cells.numbers import Mark
from gapfit.tables.cells.spelling import matches
from gapfit.tables.cells.text import Cells, Text, spell
from gapfit.tables.table import Finding

UNNAMED = "Unnamed: "
_THREE_DECIMALS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True)
class Origin:
    """Where a table came from: what messages say of it, and what it takes to write it again."""

    name: str
    locate: Callable[[int], str] = "row {}".format  # from a row's place to "line 41"
    preposition: str = ""  # between the two, as in "The data frame at index 5"
    guesses: Mapping[str, str] = field(default_factory=dict)  # each reader key's value in force
    gap_words: frozenset[str] = frozenset()  # as its columns of numbers write a gap
    # Of delimited text: its `Body`, and each row's index among the records.
    records: tuple[Any, Ints] | None = None
    # Of a workbook, Parquet or JSON Lines: a data frame of every row, in the source's own types.
    original: Callable[[], Any] | None = None
    # Of Parquet, SPSS or Stata: the ending of its format, and all of it as its library reads it.
    native: tuple[str, Callable[[], Any]] | None = None


@dataclass(frozen=True)
class Field:
    """One column, with what the source says about it."""

    name: str
    cells: Cells
    written: str = ""  # the header's cell, if it is unlike the name
    is_categorical: bool = False
    is_repeated: bool = False  # its name stood more than once
    is_index: bool = False  # from a frame's index: it may relate rows, and never predicts
    half_of: str = ""  # the column of pairs, such as 120/80, that it was split from

    @property
    def is_unnamed(self) -> bool:
        """It may have got its name from pandas, before the table was saved."""
        return self.name.startswith(UNNAMED)


@dataclass(frozen=True)
class Raw:
    origin: Origin
    fields: tuple[Field, ...]
    rows: Ints  # each row's place among the source's data rows, from 1
    decimal: Mark | None = None  # None while nothing says which
    has_header: bool = True
    weights: Floats | None = None
    labels: Ints | None = None
    findings: tuple[Finding, ...] = ()

    @classmethod
    def of(
        cls, origin: Origin, header: list[str], columns: list[Cells], rows: int, mark: Mark | None
    ) -> "Raw":
        """Blank and repeated names get the ones that pandas would give them."""
        names = [tidy(cell) or f"{UNNAMED}{place}" for place, cell in enumerate(header)]
        repeated = {name for name, count in Counter(names).items() if count > 1}
        taken, fields = set(names), dict[str, Field]()
        for name, cell, cells in zip(names, header, columns, strict=True):
            if name in fields:
                free = (f"{name}.{copy}" for copy in range(1, len(names) + 1))
                taken.add(name := next(option for option in free if option not in taken))
            written = cell if name == tidy(cell) != cell else ""
            fields[name] = Field(name, cells, written, is_repeated=name in repeated)
        raw = cls(origin, tuple(fields.values()), np.arange(1, rows + 1), mark)
        if not repeated:
            return raw
        return raw.noting(
            f"More than one column is named {quoted_list(sorted(repeated))}.",
            "The later ones are told apart by .1, .2 and so on.",
            "Give each column its own name.",
        )

    @property
    def source(self) -> str:
        return self.origin.name

    @cached_property
    def names(self) -> list[str]:
        return [own.name for own in self.fields]

    @cached_property
    def columns(self) -> list[Cells]:
        return [own.cells for own in self.fields]

    @cached_property
    def pairs(self) -> dict[str, tuple[str, str]]:
        """The columns that were split in two, with the names of their halves."""
        return {own.half_of: half_names(own.half_of) for own in self.fields if own.half_of}

    def line(self, row: int | np.integer) -> str:
        return self.origin.locate(int(self.rows[row]))

    def place(self, row: int, column: int) -> str:
        """As in: clinic.csv line 41, column "pulse"."""
        where = f"{self.source} {self.origin.preposition}{self.line(row)}"
        return f"{where}, column {quoted(self.names[column])}"

    def text(self, place: int) -> Text:
        """A column as a text file would hold it."""
        cells = self.columns[place]
        return cells if isinstance(cells, Text) else Text.of(cells, lambda cell: spell(cell, None))

    def check_has_rows(self) -> None:
        if not len(self.rows):
            raise InputError(f"{self.source} has no rows of data. Check how it was made.")

    def empty_rows(self) -> Mask:
        """The rows that hold neither a number nor a word."""
        is_empty = np.ones(len(self.rows), bool)
        for cells in self.columns:
            if not is_empty.any():
                break
            if isinstance(cells, Text):
                is_empty &= np.array([not word.strip() for word in cells.words], bool)[cells.codes]
            else:
                is_empty &= np.isnan(cells)
        return is_empty

    def blank_tail(self) -> int:
        """How many last columns have neither name nor content, as trailing separators leave."""
        count = 0
        for own in reversed(self.fields):
            is_named, cells = self.has_header and not own.is_unnamed, own.cells
            if is_named or not isinstance(cells, Text) or any(map(str.strip, cells.words)):
                break
            count += 1
        return count

    def find(self, name: str, key: str) -> int:
        """The place of the column that a setting names."""
        places = matches(name, self.names)
        if not places:
            hint = suggest(tidy(name), self.names)
            if not self.has_header:
                hint = (
                    f"It was read as having no header, so its columns are 1 to {len(self.names)}. "
                    "If its first row does name them, set data.header=true."
                )
            raise InputError(f"{self.source} has no column {quoted(name)} ({key}). {hint}")
        if len(places) > 1:
            options = quoted_list(self.names[place] for place in places)
            raise InputError(f"{self.source}: {key} could mean {options}. Spell it exactly.")
        return places[0]

    def take(self, rows: Mask | Ints) -> "Raw":
        return replace(
            self,
            fields=tuple(replace(own, cells=own.cells[rows]) for own in self.fields),
            rows=self.rows[rows],
            weights=None if self.weights is None else self.weights[rows],
            labels=None if self.labels is None else self.labels[rows],
        )

    def without_blank_tail(self) -> "Raw":
        return replace(self, fields=self.fields[: len(self.fields) - self.blank_tail()])

    def with_fields(self, **changes: Mapping[int, Any]) -> "Raw":
        """Each keyword is an attribute of `Field`, with its new values by the column's place."""
        fields = list(self.fields)
        for attribute, values in changes.items():
            for place, value in values.items():
                fields[place] = replace(fields[place], **{attribute: value})
        return replace(self, fields=tuple(fields))

    def with_origin(self, **changes: Any) -> "Raw":
        return replace(self, origin=replace(self.origin, **changes))

    def guessing(self, **guesses: str) -> "Raw":
        return self.with_origin(guesses={**self.origin.guesses, **guesses})

    def noting(
        self, seen: str, why: str, remedy: str, kind: str = "file", cells: str = "", rows: int = 0
    ) -> "Raw":
        """`rows` counts those that it concerns, if not all."""
        share = rows / len(self.rows) if rows else 1.0
        finding = Finding(kind, f"{self.source}: {seen}", why, remedy, cells, share)
        return replace(self, findings=(*self.findings, finding))

    def noting_doubtful_point(self, words: Iterable[str]) -> "Raw":
        """For a source in which no number shows which decimal mark it has."""
        if not (word := next(filter(_THREE_DECIMALS.fullmatch, words), None)):
            return self
        return self.noting(
            "Read a point before three digits as a decimal mark.",
            "It could also mark thousands.",
            f"If it does, set {override('data.decimal', ',')}.",
            cells=f"One is {word}.",
        )


def half_names(name: str) -> tuple[str, str]:
    return f"{name}/1", f"{name}/2"
