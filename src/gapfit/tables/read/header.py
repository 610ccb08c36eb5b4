"""Where a table starts, and whether its first row names the columns."""

import re
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from gapfit.support.errors import InputError
from gapfit.support.words import counted
from gapfit.tables.read.gap_codes import entries
from gapfit.tables.read.numbers import UNIT, is_number
from gapfit.tables.read.raw import Raw, numbered
from gapfit.tables.settings import DataSettings
from gapfit.tables.spelling import NUMERIC_GAPS, fold, name_key, quoted

SAMPLE_ROWS = 200
MOST_ROWS_ABOVE = 100
JUDGED_COLUMNS = 100  # of a wide table, about this many decide which row is its header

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
    return max(widths, key=lambda width: (widths[width] * width, width), default=0)


class Profile:
    """What the cells of each column look like, to tell whether a row is one of them."""

    def __init__(self, sample: list[Record], settings: DataSettings, levels: Set[str]) -> None:
        self.width, self.levels = usual_width(sample), levels
        self.gaps = NUMERIC_GAPS | set(map(fold, entries(settings)))
        self.rows = [record.cells for record in sample if len(record.cells) == self.width]
        columns = list(zip(*self.rows, strict=True))
        middle = len(self.rows) // 2  # well below any title
        self.used = sum(any(map(str.strip, column[middle:])) for column in columns)
        judged = range(0, len(columns), len(columns) // JUDGED_COLUMNS or 1)
        words = {p: list(map(str.casefold, map(str.strip, columns[p]))) for p in judged}
        self.counts = {place: Counter(own) for place, own in words.items()}
        self.kinds = {place: self._kind(Counter(own[middle:])) for place, own in words.items()}

    def header_score(self, record: Record) -> int:
        """Cells that are unlike their columns, less those that are like them."""
        numbers = words_over_numbers = levels = new_levels = 0
        for place, kind in self.kinds.items():
            word = record.cells[place].strip() if place < len(record.cells) else ""
            if self.is_gap(word):
                continue
            if kind == "numbers":
                numbers += is_number(word)
                words_over_numbers += not is_number(word)
            elif self.counts[place][word.casefold()] > 1 or fold(word) in self.levels:
                levels += 1
            elif kind == "levels":
                new_levels += 1
        if words_over_numbers and sum(row[1:] == record.cells[1:] for row in self.rows) > 1:
            levels = 0  # these words recur because the header does, as in files joined end to end
        # Beside numbers that fit, a new word is only a rare level.
        return words_over_numbers + (0 if numbers else new_levels) - numbers - levels

    def is_data(self, record: Record) -> bool:
        """Whether it is like the columns, and too full to be a detail such as "Rows:,40"."""
        filled = record.filled
        is_row = len(record.cells) == self.width and len(filled) > 2
        is_full = len(filled) >= self.used and not filled[0].endswith(":")
        return (is_row or is_full) and self.header_score(record) < 0

    def is_gap(self, word: str) -> bool:
        return word.casefold() in self.gaps

    def is_title(self, record: Record) -> bool:
        """Whether the record is too short or too sparse to belong to the table."""
        filled, is_unlike = record.filled, self.header_score(record) >= 0
        if len(record.cells) != self.width:
            return len(filled) <= max(self.used / 2, 2) or is_unlike
        is_sparse = len(filled) <= 2 and len(filled) <= self.used / 2
        has_words = not (self.is_gap(record.cells[0].strip()) or is_number(filled[0]))
        return is_sparse and has_words and not self.recurs(record, 0) and is_unlike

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


def find_top(source: str, sample: list[Record], settings: DataSettings, expected: Expected) -> Top:
    """`sample` holds the first records that are not blank, from below data.skip_rows."""
    if not sample:
        where = "" if settings.skip_rows in ("auto", 0) else " below data.skip_rows"
        raise InputError(f"{source} is empty{where}. Check how it was made.")
    profile = Profile(sample, settings, expected.levels)
    top = sample[: MOST_ROWS_ABOVE if settings.skip_rows == "auto" else 1]
    header = None
    if settings.header is not False:
        header = _with_expected_names(top, profile, expected) or _unlike_the_data(top, profile)
    first = header or next((record for record in top if not profile.is_title(record)), top[0])
    above = top[: top.index(first)]
    has_header = settings.header
    if has_header == "auto":
        has_header = header is not None or _is_header(source, first, profile)
    if not has_header:
        is_from_top = expected.keeps_bare_rows and not above
        return Top(None, above, first_line(settings) if is_from_top else first.line)
    below = sample[len(above) + 1 :]
    units = below[0] if len(below) > 1 and profile.holds_units(below[0]) else None
    return Top(first, above, (units or first).last_line + 1, units)


def _with_expected_names(top: list[Record], profile: Profile, expected: Expected) -> Record | None:
    """The row with the most names that the settings or the model know."""

    def known(record: Record) -> int:
        return sum(not profile.recurs(record, place) for place in expected.hits(record.cells))

    wide = [record for record in top if len(record.filled) > profile.used / 2]
    if not expected.names or not wide:
        return None
    first = wide[0]  # most files start with their header, and ranking a wide table is slow
    if len(first.filled) >= profile.width > 2 and profile.header_score(first) > 0 and known(first):
        return first
    best = max(wide, key=lambda record: (known(record), len(set(record.filled))))
    return best if known(best) else None


def _unlike_the_data(top: list[Record], profile: Profile) -> Record | None:
    """The fullest row of names that has no data above it."""

    def rank(record: Record) -> tuple[bool, int]:
        fits = profile.used - 1 <= len(record.cells) and len(record.filled) <= profile.width
        return fits, len(set(record.filled))

    above_data = takewhile(lambda record: not profile.is_data(record), top)
    wide = (record for record in above_data if len(record.filled) > profile.used / 2)
    return max((own for own in wide if profile.header_score(own) > 0), key=rank, default=None)


def _is_header(source: str, first: Record, profile: Profile) -> bool:
    """Settle a first row that neither known names nor its words mark as a header."""
    words, is_alone = first.filled, len(profile.rows) == 1
    # pandas names columns 0, 1, 2, ... and other programs 1, 2, 3, ... A few could be data too.
    counts_from_0 = not is_alone and words == ["0", *numbered(len(words) - 1)]
    if len(words) >= 6 and (counts_from_0 or (not is_alone and words == numbered(len(words)))):
        return True
    is_unusual = not all(profile.recurs(first, place) for place in range(len(words)))
    may_be_count = counts_from_0 and len(words) >= 3 and is_unusual
    if (profile.header_score(first) < 0 and not may_be_count) or all(map(profile.is_gap, words)):
        return False
    if is_alone:
        return True
    raise InputError(
        f"{source} line {first.line}: {quoted(', '.join(words))} could be the columns' names or "
        "a row of data. Set data.header=true or data.header=false."
    )
