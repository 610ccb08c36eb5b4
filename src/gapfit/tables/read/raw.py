"""A table as its source holds it, before any column has a kind."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.errors import InputError, suggest
from gapfit.tables.read.numbers import Mark
from gapfit.tables.spelling import GAPS, fold, name_key, override, quoted, quoted_list, tidy
from gapfit.tables.table import Finding

_THREE_DECIMALS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True)
class Text:
    """Cells as written. Work is done once for each distinct word, not once for each cell."""

    codes: NDArray[Any]  # each cell's index into `words`
    words: list[str]
    # Words that are levels just as they stand, even if they look like a gap or a number.
    declared: frozenset[str] = frozenset()
    values: Mapping[str, str] = field(default_factory=dict)  # the code behind each value label

    @classmethod
    def of(cls, cells: Any, spell: Callable[[Any], str] = str) -> "Text":
        """From an array or series of anything. Its own gaps become empty words."""
        import pandas as pd  # slow to import, and a text file is inspected without it

        codes, distinct = pd.factorize(cells)
        words = [spell(value) for value in np.asarray(distinct)]
        if (codes < 0).any():
            return cls(np.where(codes < 0, len(words), codes), [*words, ""])
        return cls(codes, words)

    def __getitem__(self, rows: Mask | Ints) -> "Text":
        codes = self.codes[rows]
        is_used = np.bincount(codes, minlength=len(self.words)) > 0
        if is_used.all():
            return replace(self, codes=codes)
        words = list(compress(self.words, is_used.tolist()))
        return replace(self, codes=(is_used.cumsum() - 1)[codes], words=words)

    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.words))

    def first(self, chosen: Mask) -> tuple[int, str]:
        """The row and the word of the first cell that holds a chosen word."""
        row = int(chosen[self.codes].argmax())
        return row, self.words[self.codes[row]]


Cells: TypeAlias = Text | NDArray[Any]  # the array holds numbers, and NaN for a gap
Changes: TypeAlias = Iterable[tuple[int, Mapping[int, str]]]  # rows in order; new words by column


@dataclass
class Raw:
    source: str  # for messages
    names: list[str]
    columns: list[Cells]
    rows: Ints  # each row's place among the source's data rows, from 1
    locate: Callable[[int], str]  # from that place to "line 41"
    has_header: bool = True
    decimal: Mark | None = None  # None while nothing says which
    categorical: set[str] = field(default_factory=set)  # as the source declares
    gap_words: set[str] = field(default_factory=set)  # as its columns of numbers write a gap
    repeated: set[str] = field(default_factory=set)  # names that stood more than once
    as_written: dict[str, str] = field(default_factory=dict)  # header cells unlike their names
    index: tuple[str, ...] = ()  # columns from a frame's index: they relate rows, and never predict
    guesses: dict[str, str] = field(default_factory=dict)  # the value in force of each reader key
    findings: list[Finding] = field(default_factory=list)
    weights: Floats | None = None  # of the rows, if the source gives them apart from its columns
    pairs: dict[str, tuple[str, str]] = field(default_factory=dict)  # columns split in two
    # For delimited text: the whole file again, with only these cells changed.
    rewrite: Callable[[Changes], Iterator[bytes]] | None = None
    # For a workbook, Parquet or JSON Lines: a data frame of every row, in the source's own types.
    original: Callable[[], Any] | None = None
    # For Parquet, SPSS or Stata: the ending of its format, and all of it as its library reads it.
    native: tuple[str, Callable[[], Any]] | None = None

    def __post_init__(self) -> None:
        # Blank and repeated names get the ones that pandas would give them.
        names = [tidy(name) or f"Unnamed: {place}" for place, name in enumerate(self.names)]
        self.repeated = {name for name, count in Counter(names).items() if count > 1}
        taken, seen = set(names), set()
        for place, name in enumerate(names):
            if name in seen:
                free = (f"{name}.{copy}" for copy in range(1, len(names) + 1))
                names[place] = next(option for option in free if option not in taken)
                taken.add(names[place])
            seen.add(name)
        written = zip(names, self.names, strict=True)
        self.as_written |= {name: cell for name, cell in written if name == tidy(cell) != cell}
        self.names = names
        if self.repeated:
            self.note(
                f"More than one column is named {quoted_list(sorted(self.repeated))}.",
                "The later ones are told apart by .1, .2 and so on.",
                "Give each column its own name.",
            )

    def note(self, seen: str, why: str, remedy: str, kind: str = "file", cells: str = "") -> None:
        self.findings.append(Finding(kind, f"{self.source}: {seen}", why, remedy, cells))

    def note_doubtful_point(self, words: Iterable[str]) -> None:
        """For a source in which no number shows which decimal mark it has."""
        if word := next(filter(_THREE_DECIMALS.fullmatch, words), None):
            self.note(
                "Read a point before three digits as a decimal mark.",
                "It could also mark thousands.",
                f"If it does, set {override('decimal', ',')}.",
                cells=f"One is {word}.",
            )

    def place(self, row: int, column: int) -> str:
        """As in: clinic.csv line 41, column "pulse"."""
        line = self.locate(int(self.rows[row]))
        return f"{self.source} {line}, column {quoted(self.names[column])}"

    def text(self, place: int) -> Text:
        """A column as a text file would hold it."""
        cells = self.columns[place]
        return cells if isinstance(cells, Text) else Text.of(cells, lambda cell: spell(cell, None))

    def check_has_rows(self) -> None:
        if not len(self.rows):
            raise InputError(f"{self.source} has no rows of data. Check how it was made.")

    def keep_rows(self, rows: Mask | Ints) -> None:
        self.rows = self.rows[rows]
        if self.weights is not None:
            self.weights = self.weights[rows]
        for place, cells in enumerate(self.columns):  # one at a time, to spare memory
            self.columns[place] = cells[rows]
        pa.default_memory_pool().release_unused()  # Arrow would hold on to the old columns' memory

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
        for name, cells in zip(self.names[::-1], self.columns[::-1], strict=True):
            is_named = self.has_header and not name.startswith("Unnamed: ")
            if is_named or not isinstance(cells, Text) or any(map(str.strip, cells.words)):
                break
            count += 1
        return count

    def drop_blank_tail(self) -> None:
        width = len(self.names) - self.blank_tail()
        del self.names[width:], self.columns[width:]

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


def spell(value: Any, mark: Mark | None) -> str:
    """A typed cell as a text file would hold it."""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0").replace(".", mark or ".")
    if isinstance(value, timedelta):
        return spell(value / timedelta(days=1), mark)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def typed_cells(cells: NDArray[Any], mark: Mark | None) -> Cells:
    """From an array of Python objects. A duration counts in days."""
    types = set(map(type, cells))
    numbers = cells
    if str in types and types & {float, int}:
        numbers = np.array([np.nan if cell in GAPS else cell for cell in cells], object)
        types = set(map(type, numbers))
    is_long = int in types and any(type(own) is int and abs(own) >= 2**53 for own in numbers)
    if types and types <= {float, int} and not is_long:  # a float would round a long integer
        return numbers.astype(np.float64)
    return Text.of(cells, partial(spell, mark=mark))


def matches(name: str, names: Sequence[str]) -> list[int]:
    """The places of `name` among `names`: exact ones if there are any, or else ever looser."""
    if name in names:
        return [names.index(name)]
    for key in (tidy, fold, name_key):
        wanted = key(name)
        if places := [place for place, other in enumerate(names) if key(other) == wanted]:
            return places
    return []


def numbered(width: int) -> list[str]:
    """The names of a table without a header."""
    return [str(place + 1) for place in range(width)]
