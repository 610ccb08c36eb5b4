"""Where a table starts, and whether its first row names the columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from gapfit.support.errors import InputError
from gapfit.support.words import counted, listed, quoted
from gapfit.tables.cells.numbers import is_number
from gapfit.tables.cells.spelling import name_key, numbered
from gapfit.tables.read.first_rows import FirstRows, Record
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import DataSettings

SAMPLE_ROWS = 200
MOST_ROWS_ABOVE = 100
MOST_HEADER_ROWS = 4
_PROMPTS = {"Response", "Open-Ended Response"}


@dataclass(frozen=True)
class Expected:
    """What is known of a table before it is read."""

    names: frozenset[str] = frozenset()  # by name_key
    levels: frozenset[str] = frozenset()  # folded
    decimal_comma: bool = False
    gap_codes: frozenset[str] = frozenset()  # a model's, of any column
    verbatim: tuple[str, ...] = ()  # columns to keep as written, even if they hold numbers
    coded: tuple[str, ...] = ()  # a model's columns of levels, which are kept as written too
    keeps_bare_rows: bool = False  # whether ",,," is a row of gaps
    skips_spacers: bool = False  # but not if some column has a value in every other row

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
    below: Sequence[Record] = ()  # further header rows: units, labels or questions

    def noted_in(self, raw: Raw) -> Raw:
        """`raw` with what was decided."""
        skipped = (self.header.line if self.header else self.start) - 1
        raw = replace(raw, has_header=self.header is not None)
        raw = raw.guessing(skip_rows=str(skipped), header=str(raw.has_header).lower())
        if self.header:
            raw = raw.guessing(header_rows=str(1 + len(self.below)))
        if self.above:
            raw = raw.noting(
                f"Skipped {counted(skipped, 'line')} above the table.",
                "A title or export details are no part of the table.",
                "Set data.skip_rows if the table starts elsewhere.",
                cells=f"The first is {quoted(' '.join(self.above[0].filled))}.",
            )
        if lines := [str(record.line) for record in self.below]:
            raw = raw.noting(
                f"Skipped line{'s' * (len(lines) > 1)} {listed(lines)}, below the header.",
                "Units, labels or questions are no values.",
                "Set data.header_rows if the header has more or fewer rows.",
            )
        return raw


def first_line(settings: DataSettings) -> int:
    return 1 if settings.skip_rows == "auto" else settings.skip_rows + 1


def find_top(source: str, sample: list[Record], settings: DataSettings, expected: Expected) -> Top:
    """`sample` holds the first records that are not blank, from below data.skip_rows."""
    if not sample:
        where = "" if settings.skip_rows in ("auto", 0) else " below data.skip_rows"
        raise InputError(f"{source} is empty{where}. Check how it was made.")
    first_rows = FirstRows(sample, settings, expected.levels)
    top = sample[: MOST_ROWS_ABOVE if settings.skip_rows == "auto" else 1]
    # Qualtrics starts with the names, and ends its header with a row of JSON objects.
    is_guessed = settings.header is not False and settings.header_rows == "auto"
    for count, record in enumerate(sample[1:MOST_HEADER_ROWS] if is_guessed else [], 1):
        if all(cell.startswith(('{"ImportId"', "{'ImportId'")) for cell in record.filled):
            return Top(sample[0], [], record.last_line + 1, sample[1 : count + 1])
    header = None
    is_tall = settings.header_rows not in ("auto", 1)  # then its fullest row need not be its first
    if settings.header is not False:
        header = _with_expected_names(top, first_rows, expected)
        header = header or (None if is_tall else _unlike_the_data(top, first_rows))
    first = header or next((record for record in top if not first_rows.is_title(record)), top[0])
    above = top[: top.index(first)]
    has_header = settings.header
    if has_header == "auto":
        has_header = header is not None or is_tall or _is_header(source, first, first_rows)
    if not has_header:
        is_from_top = expected.keeps_bare_rows and not above
        return Top(None, above, first_line(settings) if is_from_top else first.line)
    rest = sample[len(above) + 1 :]
    below = rest[: _further_header_rows(rest, first_rows, settings)]
    return Top(first, above, [first, *below][-1].last_line + 1, below)


def _further_header_rows(rest: list[Record], first_rows: FirstRows, settings: DataSettings) -> int:
    """How many of the records below the names belong to the header."""
    if settings.header_rows != "auto":
        return settings.header_rows - 1
    count = 0
    for record in rest[:-1][: MOST_HEADER_ROWS - 1]:
        below = rest[count + 1 :]
        if not (
            first_rows.holds_units(record)
            or first_rows.holds_labels(record, below)
            or _holds_prompts(record, below)
        ):
            break
        count += 1
    return count


def _holds_prompts(record: Record, below: list[Record]) -> bool:
    """SurveyMonkey puts "Response" under each question that has no options to list there."""
    first, *others = (not _PROMPTS.isdisjoint(row.cells) for row in (record, *below))
    return first and not any(others) and not record.cells[0].strip()


def _with_expected_names(
    top: list[Record], first_rows: FirstRows, expected: Expected
) -> Record | None:
    """The row with the most names that the settings or the model know."""

    def known(record: Record) -> int:
        return sum(not first_rows.recurs(record, place) for place in expected.hits(record.cells))

    wide = [record for record in top if len(record.filled) > first_rows.used / 2]
    if not expected.names or not wide:
        return None
    first = wide[0]  # most files start with their header, and ranking a wide table is slow
    if (
        len(first.filled) >= first_rows.width > 2
        and first_rows.header_score(first) > 0
        and known(first)
    ):
        return first
    best = max(wide, key=lambda record: (known(record), len(set(record.filled))))
    return best if known(best) else None


def _unlike_the_data(top: list[Record], first_rows: FirstRows) -> Record | None:
    """The fullest row of names that has no data above it."""

    def rank(record: Record) -> tuple[bool, int]:
        fits = first_rows.used - 1 <= len(record.cells) and len(record.filled) <= first_rows.width
        return fits, len(set(record.filled))

    above_data = takewhile(lambda record: not first_rows.is_data(record), top)
    wide = (record for record in above_data if len(record.filled) > first_rows.used / 2)
    return max((own for own in wide if first_rows.header_score(own) > 0), key=rank, default=None)


def _is_header(source: str, first: Record, first_rows: FirstRows) -> bool:
    """Settle a first row that neither known names nor its words mark as a header."""
    words, is_alone = first.filled, len(first_rows.rows) == 1
    # pandas names columns 0, 1, 2, ... and other programs 1, 2, 3, ... A few could be data too.
    counts_from_0 = not is_alone and words == ["0", *numbered(len(words) - 1)]
    if len(words) >= 6 and (counts_from_0 or (not is_alone and words == numbered(len(words)))):
        return True
    is_unusual = not all(first_rows.recurs(first, place) for place in range(len(words)))
    may_be_count = counts_from_0 and len(words) >= 3 and is_unusual
    if (first_rows.header_score(first) < 0 and not may_be_count) or all(
        map(first_rows.is_gap, words)
    ):
        return False
    if is_alone:
        return True
    raise InputError(
        f"{source} line {first.line}: {quoted(', '.join(words))} could be the columns' names or "
        "a row of data. Set data.header=true or data.header=false."
    )
