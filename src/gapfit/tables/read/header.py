"""Where a table starts, and whether its first row names the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from gapfit.support.errors import InputError
from gapfit.support.words import counted
from gapfit.tables.read.gap_codes import entries
from gapfit.tables.read.numbers import UNIT, is_number
from gapfit.tables.read.raw import Raw, numbered
from gapfit.tables.settings import DataSettings
from gapfit.tables.spelling import NUMERIC_GAPS, fold, name_key, quoted

SAMPLE_ROWS = 200
MOST_ROWS_ABOVE = 100
VOTERS = 100  # about how many columns of a wide table are asked whether a row is its header

_UNIT_CELL = re.compile(rf"{UNIT.pattern}|[-%$€£]|[(\[].*[A-Za-z%°].*[)\]]")


@dataclass(frozen=True)
class Record:
    """One row of a file. In a text file, quotes can stretch it over several lines."""

    line: int
    last_line: int
    cells: list[str]

    @cached_property
    def filled(self) -> list[str]:
        return list(filter(None, map(str.strip, self.cells)))


@dataclass(frozen=True)
class Expected:
    """What is known of a table before it is read."""

    names: frozenset[str] = frozenset()  # by name_key
    levels: frozenset[str] = frozenset()  # folded
    decimal_comma: bool = False
    gap_codes: frozenset[str] = frozenset()  # a model's, of any column
    verbatim: tuple[str, ...] = ()  # columns to keep as written, even if they hold numbers
    keeps_bare_rows: bool = False  # whether ",,," is a row of gaps

    def hits(self, cells: Sequence[str]) -> list[int]:
        """The places of the cells that hold an expected name."""
        places = [place for place, cell in enumerate(cells) if name_key(cell) in self.names]
        # A few numbers could match by chance.
        is_chance = all(is_number(cells[p]) for p in places) and len(places) < 0.8 * len(cells)
        return [] if is_chance else places


@dataclass(frozen=True)
class Top:
    header: Record | None
    above: list[Record]  # titles and export details
    start: int  # the first line that may hold data
    units: Record | None = None  # a row of them below the header

    def record_in(self, raw: Raw) -> None:
        """Tell `raw` what was decided."""
        skipped = (self.header.line if self.header else self.start) - 1
        raw.has_header = self.header is not None
        raw.guesses |= {"skip_rows": str(skipped), "header": str(raw.has_header).lower()}
        if self.above:
            raw.note(
                f"Skipped {counted(skipped, 'line')} above the table, from "
                f"{quoted(' '.join(self.above[0].filled))} on.",
                "A title or export details are no part of the table.",
                "Set data.skip_rows if the table starts elsewhere.",
            )
        if self.units:
            raw.note(
                f"Skipped line {self.units.line}, below the header.",
                "It holds units, not values.",
                "Delete it to be rid of this note.",
            )


def first_line(settings: DataSettings) -> int:
    return 1 if settings.skip_rows == "auto" else settings.skip_rows + 1


def usual_width(records: Sequence[Record]) -> int:
    """The commonest number of cells, well below any title."""
    widths = Counter(len(record.cells) for record in records[len(records) // 2 :])
    return max(widths, key=lambda width: (widths[width] * width, width))


def find_top(source: str, sample: list[Record], settings: DataSettings, expected: Expected) -> Top:
    """`sample` holds the first records that are not blank, from below data.skip_rows."""
    if not sample:
        where = "" if settings.skip_rows in ("auto", 0) else " below data.skip_rows"
        raise InputError(f"{source} is empty{where}. Check how it was made.")
    body = _Body(sample, settings, expected)
    top = sample[: MOST_ROWS_ABOVE if settings.skip_rows == "auto" else 1]
    header = None
    if settings.header is not False:
        header = _named_header(top, body, expected) or _apparent_header(top, body)
    first = header or next((record for record in top if not body.is_title(record)), top[0])
    above = top[: top.index(first)]
    if header or settings.header is True or (settings.header and _is_header(source, first, body)):
        below = sample[len(above) + 1 :]
        units = below[0] if len(below) > 1 and body.holds_units(below[0]) else None
        return Top(first, above, (units or first).last_line + 1, units)
    if expected.keeps_bare_rows and not above:
        return Top(None, [], first_line(settings))
    return Top(None, above, first.line)


class _Body:
    """What the cells of each column look like, to tell whether a row is one of them."""

    def __init__(self, sample: list[Record], settings: DataSettings, expected: Expected) -> None:
        self.width, self.levels = usual_width(sample), expected.levels
        self.gaps = NUMERIC_GAPS | set(map(fold, entries(settings)))
        self.rows = [record.cells for record in sample if len(record.cells) == self.width]
        columns = list(zip(*self.rows, strict=True))
        middle = len(self.rows) // 2  # well below any title
        self.used = sum(any(map(str.strip, column[middle:])) for column in columns)
        voters = range(0, len(columns), len(columns) // VOTERS or 1)
        words = {p: list(map(str.casefold, map(str.strip, columns[p]))) for p in voters}
        self.counts = {place: Counter(own) for place, own in words.items()}
        self.kinds = {place: self._kind(Counter(own[middle:])) for place, own in words.items()}

    def lean(self, record: Record) -> int:
        """Above 0 if the record looks like a header, below 0 if it looks like data."""
        votes: Counter[str] = Counter()
        for place, kind in self.kinds.items():
            word = record.cells[place].strip() if place < len(record.cells) else ""
            if self.is_gap(word):
                continue
            if kind == "numbers":
                votes["number" if is_number(word) else "name"] += 1
            elif self.counts[place][word.casefold()] > 1 or fold(word) in self.levels:
                votes["level"] += 1
            elif kind == "levels":
                votes["stranger"] += 1
        # In files joined end to end the header recurs, which makes no levels of its names.
        if votes["name"] and sum(row[1:] == record.cells[1:] for row in self.rows) > 1:
            votes["level"] = 0
        # A rare level is a stranger too, so strangers do not count against numbers.
        odd = votes["name"] + (0 if votes["number"] else votes["stranger"])
        return odd - votes["number"] - votes["level"]

    def is_gap(self, word: str) -> bool:
        return word.casefold() in self.gaps

    def is_title(self, record: Record) -> bool:
        """Whether the record is too short or too sparse to belong to the table."""
        filled = record.filled
        if len(record.cells) != self.width:
            return len(filled) <= self.used / 2 or len(filled) <= 2 or self.lean(record) >= 0
        is_sparse = len(filled) <= 2 and len(filled) <= self.used / 2
        has_words = not (self.is_gap(record.cells[0].strip()) or is_number(filled[0]))
        return is_sparse and has_words and not self.recurs(record, 0) and self.lean(record) >= 0

    def holds_units(self, record: Record) -> bool:
        """Whether it has only units, or the dashes that stand for none, some over numbers."""
        words = {place: word for place, cell in enumerate(record.cells) if (word := cell.strip())}
        if len(record.cells) != self.width or "numbers" not in map(self.kinds.get, words):
            return False
        is_all_gaps = record.filled == ["-"] * self.width
        return not is_all_gaps and all(
            _UNIT_CELL.fullmatch(word) and not self.recurs(record, place)
            for place, word in words.items()
        )

    def recurs(self, record: Record, place: int) -> bool:
        """Whether another row has the same word there. A repeated header is no other row."""
        cells = record.cells
        return place < self.width and any(
            row[place].strip() == cells[place].strip() for row in self.rows if row != cells
        )

    def _kind(self, counts: Counter[str]) -> str:
        seen = {word: count for word, count in counts.items() if word not in self.gaps}
        numbers = sum(count for word, count in seen.items() if is_number(word))
        if numbers > sum(seen.values()) / 2:
            return "numbers"
        return "levels" if 0 < len(seen) <= sum(seen.values()) / 2 else "other"


def _named_header(top: list[Record], body: _Body, expected: Expected) -> Record | None:
    def rank(record: Record) -> tuple[int, int]:
        hits = [place for place in expected.hits(record.cells) if not body.recurs(record, place)]
        return len(hits), len(set(record.filled))

    wide = [record for record in top if len(record.filled) > body.used / 2]
    if not expected.names or not wide:
        return None
    # Most files start with their header, and ranking every row of a wide table is slow.
    if len(wide[0].filled) >= body.width > 2 and body.lean(wide[0]) > 0 and rank(wide[0])[0]:
        return wide[0]
    best = max(wide, key=rank)
    return best if rank(best)[0] else None


def _apparent_header(top: list[Record], body: _Body) -> Record | None:
    """The fullest row of names that has no data above it."""
    candidates = []
    for record in top:
        lean = body.lean(record)
        if lean < 0 and len(record.cells) == body.width and len(record.filled) > 2:
            break
        if lean < 0 and len(record.filled) >= body.used and not record.filled[0].endswith(":"):
            break
        if lean > 0 and len(record.filled) > body.used / 2:
            fits = body.used - 1 <= len(record.cells) and len(record.filled) <= body.width
            candidates.append((fits, len(set(record.filled)), -record.line, record))
    return max(candidates)[-1] if candidates else None


def _is_header(source: str, first: Record, body: _Body) -> bool:
    """Settle a first row that neither known names nor its words mark as a header."""
    words, lean = first.filled, body.lean(first)
    counts_from_0 = words == ["0", *numbered(len(words) - 1)]
    is_count = len(body.rows) > 1 and (counts_from_0 or words == numbered(len(words)))
    if is_count and len(words) >= 6:
        return True
    could_be_count = is_count and counts_from_0 and len(words) >= 3
    if could_be_count and not all(body.recurs(first, place) for place in range(len(words))):
        lean = 0
    if lean < 0 or all(map(body.is_gap, words)):
        return False
    if len(body.rows) == 1:
        return True
    raise InputError(
        f"{source} line {first.line}: {quoted(', '.join(words))} could be the columns' names or "
        "a row of data. Set data.header=true or data.header=false."
    )
