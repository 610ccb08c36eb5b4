"""Lines of text as records: the separator, the quoting, and how to guess them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from gapfit.support.errors import InputError
from gapfit.support.words import quoted
from gapfit.tables.cells.numbers import is_number
from gapfit.tables.limits import LONGEST_LINE
from gapfit.tables.read.first_rows import Record, usual_width
from gapfit.tables.read.header import SAMPLE_ROWS, Expected
from gapfit.tables.read.source import Source
from gapfit.tables.settings import DataSettings

SAMPLE_CHARACTERS = 2**18
SEPARATOR_NAMES = {"\t": "tab", " ": "space"}

_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;]*[\r\n]*', re.IGNORECASE)
_OTHER_SEPARATOR = re.compile(r"[,;|\t]|\d +\d")


@dataclass(frozen=True)
class TextFile:
    source: Source
    encoding: str

    def lines(self, start: int = 1, at_least: int = 0) -> Iterator[str]:
        """From line `start` on: one at a time, or joined to `at_least` that many characters."""
        with io.TextIOWrapper(self.source.open(), self.encoding, newline="") as file:
            number = 1
            while line := file.readline(LONGEST_LINE):
                if len(line) == LONGEST_LINE:
                    raise InputError(
                        f"{self.source.name} has a line of over {LONGEST_LINE:,} characters, which "
                        "is the limit. Save it with one line for each row."
                    )
                if number >= start:
                    more = file.read(at_least) + file.readline(LONGEST_LINE) if at_least else ""
                    yield (line.removeprefix("\ufeff") if number == 1 else line) + more
                number += 1

    def head(self, start: int) -> list[str]:
        """Enough lines to guess from."""
        lines, size = [], 0
        for line in self.lines(start):
            is_blank = not line.strip(" \t\r\n,;|")
            size += 1 if is_blank else max(len(line), SAMPLE_CHARACTERS // SAMPLE_ROWS)
            lines.append(line)
            if size > (SAMPLE_CHARACTERS if len(lines) >= 20 else LONGEST_LINE):
                break
        return lines


@dataclass(frozen=True)
class Dialect:
    separator: str  # a space stands for any run of spaces and tabs
    quote: str = '"'
    is_arff: bool = False  # with backslash escapes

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
    fit += 0.01 * (len(records[0].cells) == width)  # in a tie, the first row decides
    is_named = any(len(r.cells) == width and expected.hits(r.cells[:100]) for r in records[:5])
    if dialect.separator != " ":
        return fit + is_named
    # Spaces also stand within cells, so they need a clear lead.
    return 0 if expected.hits(lines[:1]) else 0.8 * fit
