"""Lines of text as records: the separator, the quoting, and how to guess them."""

import csv
import gzip
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from gapfit.support.errors import InputError
from gapfit.tables.read.header import SAMPLE_ROWS, Expected, Record, usual_width
from gapfit.tables.read.numbers import is_number
from gapfit.tables.settings import DataSettings
from gapfit.tables.spelling import quoted

SAMPLE_CHARACTERS = 2**18
SEPARATOR_NAMES = {"\t": "tab", " ": "space"}

_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;]*[\r\n]*', re.IGNORECASE)
_OTHER_SEPARATOR = re.compile(r"[,;|\t]|\d +\d")


@dataclass(frozen=True)
class TextFile:
    source: str  # for messages
    path: Path
    encoding: str
    is_gzip: bool

    def lines(self, start: int = 1, at_least: int = 0) -> Iterator[str]:
        """From line `start` on: one at a time, or joined to `at_least` that many characters."""
        opener = gzip.open if self.is_gzip else open
        with opener(self.path, "rt", encoding=self.encoding, newline="") as file:
            for _ in islice(file, start - 1):
                pass
            if start == 1:
                yield file.readline().removeprefix("\ufeff")
            while text := file.read(at_least) + file.readline():
                yield text

    def head(self, start: int) -> list[str]:
        """Enough lines to guess from."""
        lines, size = [], 0
        for line in self.lines(start):
            if line.strip(" \t\r\n,;|"):
                size += max(len(line), SAMPLE_CHARACTERS // SAMPLE_ROWS)
            lines.append(line)
            if size > SAMPLE_CHARACTERS and len(lines) >= 20:
                break
        return lines

    def size(self) -> int:
        """In bytes, once unpacked. Gzip records that only modulo 4 GB, so it may be too low."""
        size = self.path.stat().st_size
        if not self.is_gzip:
            return size
        with self.path.open("rb") as file:
            file.seek(-4, 2)
            return max(size, int.from_bytes(file.read(), "little"))


@dataclass(frozen=True)
class Dialect:
    separator: str  # a space stands for any run of spaces and tabs
    quote: str = '"'
    is_arff: bool = False  # with % comments and backslash escapes

    def records(self, source: str, lines: Iterable[str], start: int) -> Iterator[Record]:
        """`lines` begin at line number `start`."""
        taken: list[str] = []

        def feed() -> Iterator[str]:
            for line in lines:
                taken.append(self.prepared(line))
                yield taken[-1]

        try:
            for cells in self.split(feed()):
                if len(taken) > 1:  # a stray quote would swallow rows unnoticed
                    list(self.split(taken, strict=True))
                yield Record(start, start + len(taken) - 1, cells)
                start += len(taken)
                taken.clear()
        except csv.Error:
            raise InputError(
                f"{source} line {start}: a quote is opened but not properly closed, or a cell is "
                f"longer than {csv.field_size_limit():,} characters. Fix that cell."
            ) from None

    def split(self, lines: Iterable[str], strict: bool = False) -> Any:
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar="\\" if self.is_arff else None,
            skipinitialspace=True,
            strict=strict,
        )

    def prepared(self, line: str) -> str:
        if self.is_arff and line.lstrip().startswith("%"):
            return "\n"
        return " ".join(line.split()) + "\n" if self.separator == " " else line

    def sample(self, lines: list[str], start: int) -> list[Record]:
        """The records that are not blank. `lines` may end within one, so nothing is checked."""
        reader = self.split(map(self.prepared, lines))
        records, line = [], start
        with suppress(csv.Error):
            for cells in reader:
                records.append(Record(line, start + reader.line_num - 1, cells))
                line = records[-1].last_line + 1
        return [record for record in records if any(map(str.strip, record.cells))]


def choose_dialect(lines: list[str], settings: DataSettings, expected: Expected) -> Dialect:
    if settings.separator != "auto":
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(
            settings.separator, settings.separator
        )
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
            raise InputError(
                f"data.separator cannot be {quoted(separator)}. It is auto, tab, space or one "
                "ASCII character."
            )
        return Dialect(separator)
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0])) and hint[1] in ",;|\t":
        return Dialect(hint[1])
    text = "".join(lines)
    fits = {mark: _fit(Dialect(mark), lines, expected) for mark in "\t;|, " if mark in text}
    best = max(fits, key=fits.__getitem__, default=",")
    return Dialect(best if fits.get(best, 0) >= 0.2 else ",")


def _fit(dialect: Dialect, lines: list[str], expected: Expected) -> float:
    """Up to 1 for rows of equal length whose cells hold no separator; 1 more for known names."""
    records = dialect.sample(lines, 1)
    if (width := usual_width(records)) <= 1:
        return 0
    lower = records[len(records) // 2 :]
    even = [record for record in lower if len(record.cells) == width]
    cells = [cell for record in even[:10] for cell in record.filled[:100]]
    clean = sum(is_number(cell) or not _OTHER_SEPARATOR.search(cell) for cell in cells)
    fit = len(even) / len(lower) * (0.3 + 0.7 * clean / len(cells))
    is_named = any(len(r.cells) == width and expected.hits(r.cells[:100]) for r in records[:5])
    if dialect.separator != " ":
        return fit + is_named
    # Spaces also stand within cells, so they need a clear lead.
    return 0 if expected.hits(lines[:1]) else 0.8 * fit
