"""The rows below the header as columns.

Arrow parses a regular file at full speed. Whatever it refuses, or might misread, goes through
Python's csv module, which can put rows right or name the line that is wrong.
"""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from gapfit.support.arrays import Ints, Mask
from gapfit.support.errors import InputError
from gapfit.support.words import counted
from gapfit.tables.cells.numbers import Mark
from gapfit.tables.cells.text import Cells, Text
from gapfit.tables.read.first_rows import Record
from gapfit.tables.read.gap_codes import gap_words
from gapfit.tables.read.header import Expected
from gapfit.tables.read.text.dialect import Dialect, TextFile
from gapfit.tables.settings import DataSettings


@dataclass
class Body:
    file: TextFile
    dialect: Dialect
    start: int  # the first line
    width: int
    named: int  # how many first fields every row must have
    numeric: set[int]  # the columns that look like plain numbers
    fixed_width: set[int]  # those of them that may be codes with leading zeros further down
    decimal: Mark | None
    settings: DataSettings
    expected: Expected
    # Lines by what was done to them. Only the careful reading fills it.
    repairs: dict[str, list[int]] = field(default_factory=dict)

    def read(self) -> tuple[list[Cells], Ints]:
        """The columns, and each row's index among `records`."""
        columns = self._read_fast(pa.float64())
        # Read as text, a stray word can be shown, and a bare ",," differs from "?,?,?".
        if self.numeric and (columns is None or not self._are_rows(columns).all()):
            columns = None  # free its memory first
            columns = self._read_fast(pa.string())
        if columns is not None:
            cells, rows = self._finish(columns)
            if not any(isinstance(own, Text) and self._may_be_misread(own) for own in cells):
                return cells, rows
        return self._finish(self._read_carefully())

    def records(self) -> Iterator[Record]:
        """The rows, each of `width` cells."""
        self.repairs = {}
        notes: list[Record] = []  # lone cells, which are a footer if no row follows
        keeps_bare_rows, lines = self.expected.keeps_bare_rows, self.file.lines(self.start)
        for record in self.dialect.records(self.file.source.name, lines, self.start):
            if len(record.cells) == 1 < self.named and record.filled:
                notes.append(record)
            elif len(record.cells) == self.width and not notes:
                yield record
            elif record.filled:
                yield from filter(None, map(self._repaired, [*notes, record]))
                notes.clear()
            elif keeps_bare_rows and not notes and (record.cells[1:] or self.width == 1):
                yield Record(record.line, record.last_line, [""] * self.width)
        if notes:
            self.repairs["footer"] = [note.line for note in notes]

    def _repaired(self, record: Record) -> Record | None:
        cells = record.cells
        if self.dialect.is_arff and len(cells) > self.width == len(record.filled):
            cells, repair = record.filled, "trimmed"  # ARFF has no empty fields: a gap is "?"
        elif len(cells) > self.width and not "".join(cells[self.width :]).strip():
            cells, repair = cells[: self.width], "trimmed"
        elif self.named <= len(cells) <= self.width:
            return Record(record.line, record.last_line, cells + [""] * (self.width - len(cells)))
        elif self.settings.bad_rows == "skip":
            repair = "skipped"
        else:
            source = self.file.source.name
            raise InputError(
                f"{source} line {record.line} has {counted(len(cells), 'field')}, but "
                f"the table has {counted(self.named, 'column')}. Fix the line (a cell that holds "
                "the separator needs quotes), or leave such lines out with data.bad_rows=skip. If "
                "the table was misjudged, set data.separator or data.skip_rows."
            )
        self.repairs.setdefault(repair, []).append(record.line)
        return None if repair == "skipped" else Record(record.line, record.last_line, cells)

    def _read_fast(self, numbers_as: Any) -> list[Any] | None:
        coded = pa.dictionary(pa.int32(), pa.string())
        types = {str(p): numbers_as if p in self.numeric else coded for p in range(self.width)}
        types |= {str(place): pa.string() for place in self.fixed_width}
        gaps = [space + gap for gap in gap_words(self.settings) for space in ("", " ")]
        stream, skipped = self._open()
        block = max(2**20, 2**12 * self.width)  # each block costs something for every column
        reading = csv.ReadOptions(column_names=list(types), skip_rows=skipped, block_size=block)
        parsing = csv.ParseOptions(delimiter=self.dialect.separator, quote_char=self.dialect.quote)
        parsing.escape_char = self.dialect.is_arff and "\\"
        # In a table of one column, an empty line is all that a gap leaves.
        parsing.ignore_empty_lines = not (self.expected.keeps_bare_rows and self.width == 1)
        mark = self.decimal or "."
        converting = csv.ConvertOptions(column_types=types, null_values=gaps, decimal_point=mark)
        with stream, suppress(pa.ArrowInvalid):
            return list(csv.read_csv(stream, reading, parsing, converting).columns)
        return None

    def _open(self) -> tuple[Any, int]:
        """The file as UTF-8 with single separators, and how many lines are still to be skipped."""
        file, has_spaces = self.file, self.dialect.separator == " "
        if not has_spaces and codecs.lookup(file.encoding).name == "utf-8":
            return file.source.open(), self.start - 1
        blocks = file.lines(self.start, at_least=2**18)
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            text = b"".join(pool.map(_squeezed if has_spaces else str.encode, blocks))
        return pa.BufferReader(text), 0

    def _may_be_misread(self, text: Text) -> bool:
        """Arrow lets a stray quote swallow lines, and knows no quote after a space."""
        joined = "\0" + "\0".join(text.words)
        has_late_quote = re.search(rf"\0 +{self.dialect.quote}", joined)
        return "\n" in joined or "\r" in joined or bool(has_late_quote)

    def _read_carefully(self) -> list[Any]:
        chunks: list[list[Any]] = [[] for _ in range(self.width)]
        rows = (record.cells for record in self.records())
        while batch := list(islice(rows, 2048)):
            for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
                column.append(pa.array(cells, pa.string()))
        return [pa.chunked_array(column, pa.string()) for column in chunks]

    def _are_rows(self, columns: list[Any]) -> Mask:
        """False for a line of bare separators, unless such lines are kept."""
        is_bare = np.full(len(columns[0]), not self.expected.keeps_bare_rows)
        # Numbers are quickest to rule rows out.
        for place in chain(self.numeric, set(range(self.width)) - self.numeric):
            if not is_bare.any():
                break
            column = columns[place]
            if column.type == pa.float64():
                content = column.is_valid().cast(pa.uint8())
            else:
                content = pc.binary_length(pc.utf8_trim_whitespace(column.cast(pa.string())))
            is_bare &= content.to_numpy() == 0
        return ~is_bare

    def _finish(self, columns: list[Any]) -> tuple[list[Cells], Ints]:
        is_row = self._are_rows(columns)
        is_whole = is_row.all()

        def convert(place: int) -> Cells:
            column, columns[place] = columns[place], None  # so that its memory is used again
            cells = self._cells(column, place)
            return cells if is_whole else cells[is_row]

        cells = for_columns(convert, range(self.width), len(is_row))
        pa.default_memory_pool().release_unused()
        return cells, np.flatnonzero(is_row)

    def _cells(self, column: Any, place: int) -> Cells:
        if place in self.numeric and column.type == pa.string():
            with suppress(pa.ArrowInvalid):
                is_padded = place in self.fixed_width and _has_leading_zero(column)
                column = column if is_padded else self._as_floats(column)
        if column.type == pa.float64():
            return np.asarray(column)
        coded = column.dictionary_encode().combine_chunks()
        return Text(coded.indices.to_numpy(), coded.dictionary.to_pylist())

    def _as_floats(self, column: Any) -> Any:
        words = pc.ascii_trim_whitespace(column)
        words = pc.if_else(pc.is_in(words, pa.array(gap_words(self.settings))), "nan", words)
        if self.decimal == ",":  # then a point marks thousands, and must fail here
            words = pc.replace_substring(pc.replace_substring(words, ".", "'"), ",", ".")
        return words.cast(pa.float64())


def for_columns(work: Callable[[int], Any], places: Iterable[int], rows: int) -> list[Any]:
    """`work` for each place, on several threads if the columns are long enough to pay for them."""
    if rows < 20_000:
        return list(map(work, places))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, places))


def _has_leading_zero(column: Any) -> bool:
    return bool(pc.any(pc.starts_with(pc.ascii_ltrim_whitespace(column), "0")).as_py())


def _squeezed(lines: str) -> bytes:
    """The lines with one space between their words, and none around them."""
    space = ord(" ")  # line ends are below it
    text = np.frombuffer(lines.replace("\t", " ").encode(), np.uint8)
    for neighbour in (slice(None, -2), slice(2, None)):  # the one before, then the one after
        is_spare = (text == space) & np.pad(text <= space, 1, constant_values=True)[neighbour]
        text = text.compress(~is_spare) if is_spare.any() else text
    return text.tobytes()
