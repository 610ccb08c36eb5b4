"""What the first rows of a table look like, and whether a row is like them."""

import re
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from gapfit.tables.cells.numbers import UNIT, is_number
from gapfit.tables.cells.spelling import NUMERIC_GAPS, fold
from gapfit.tables.read.gap_codes import entries
from gapfit.tables.settings import DataSettings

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


def usual_width(records: Sequence[Record]) -> int:
    """The commonest number of cells, well below any title."""
    widths = Counter(len(record.cells) for record in records[len(records) // 2 :])
    return max(widths, key=lambda width: (widths[width] * width, width), default=0)


class FirstRows:
    """What the cells of each column look like, to tell whether a row is one of them."""

    def __init__(self, sample: list[Record], settings: DataSettings, levels: Set[str]) -> None:
        self.width, self.levels = usual_width(sample), levels
        self.gaps = NUMERIC_GAPS | set(map(fold, entries(settings.missing)))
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
            if kind == "numbers" and is_number(word):
                numbers += 1
            elif kind == "numbers" and fold(word) not in self.levels:
                words_over_numbers += 1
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

    def holds_labels(self, record: Record, below: list[Record]) -> bool:
        """Whether it is a row of phrases that occur nowhere below, some of them over numbers."""
        words = record.filled
        is_full = len(record.cells) == self.width and len(words) >= max(2, 0.8 * self.used)
        if not is_full or not any(" " in word for word in words):
            return False
        if any(is_number(word) or self.is_gap(word) for word in words):
            return False
        if sum(fold(word) in self.levels for word in words) > len(words) / 10:
            return False
        columns = list(zip(record.cells, *(row.cells for row in below), strict=False))
        if any(label in cells for label, *cells in columns if label):
            return False
        labels = [label for label, *cells in columns if any(map(is_number, cells))]
        # Neither <0.5 nor a row of "not known" throughout.
        phrases = {label for label in labels if re.search(r"[^\W\d]{2}", label)}
        return len(phrases) > len(labels) / 2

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
