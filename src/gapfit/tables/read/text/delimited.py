"""Delimited text: commas, semicolons, tabs, bars or runs of spaces."""

import csv
import re
from itertools import islice

from gapfit.support.errors import InputError
from gapfit.support.keys import override
from gapfit.support.words import counted, listed, quoted
from gapfit.tables.cells.numbers import Mark, are_answers, are_dotted_codes, chosen_mark, guess_mark
from gapfit.tables.cells.spelling import PLAIN_NUMBER, matches, numbered
from gapfit.tables.limits import check_size
from gapfit.tables.read.first_rows import Record, usual_width
from gapfit.tables.read.gap_codes import entries, gap_words
from gapfit.tables.read.header import Expected, find_top, first_line
from gapfit.tables.read.raw import Origin, Raw
from gapfit.tables.read.text.body import Body
from gapfit.tables.read.text.dialect import SEPARATOR_NAMES, Dialect, TextFile, choose_dialect
from gapfit.tables.settings import DataSettings

# Neither a long integer, which a float would round, nor a code with leading zeros.
_FLOAT = re.compile(rf"(?!\d{{16,}}$|0\d){PLAIN_NUMBER.pattern}", PLAIN_NUMBER.flags)
_PADDED_TO_THREE = re.compile(r" *-?[1-9]\d{0,2}\.\d\d0 *")
_BELOW_A_THOUSAND = re.compile(r"-?[1-9]\d\d?")

# For each repair of a row: what was done, why, the remedy, and the kind of finding.
_REPAIRS = {
    "trimmed": (
        "Dropped empty fields that made {} too long.",
        "The remaining fields match the columns.",
        "Check that no cell there holds the separator without quotes.",
        "file",
    ),
    "skipped": (
        "Left out {}, with too few or too many fields.",
        "data.bad_rows=skip asks for that.",
        "Fix these lines to use them.",
        "rows",
    ),
    "footer": (
        "Skipped {}, below the table.",
        "A lone cell there is taken for a note.",
        "If it is a row that was cut short, export the table again.",
        "file",
    ),
}


def read_delimited(file: TextFile, settings: DataSettings, expected: Expected) -> Raw:
    source, start = file.source.name, first_line(settings)
    lines = file.head(start)
    dialect = choose_dialect(lines, settings, expected)
    sample = dialect.sample(lines, start)
    if not sample:  # it may be that csv gave up at once, in which case this says why
        list(dialect.records(source, lines, start))
    check_size(source, 1, usual_width(sample))
    top = find_top(source, sample, settings, expected)
    rows = [record for record in sample if record.line >= top.start]
    names = _names(top.header, rows) if top.header else None
    raw = top.noted_in(read_below(file, dialect, top.start, names, rows, settings, expected))
    if top.header and top.header.cells == names and dialect.separator != " ":
        # pandas keeps the space after a separator, so its frames have such names.
        text = lines[top.header.line - start : top.header.last_line - start + 1]
        if len(cells := next(csv.reader(text, delimiter=dialect.separator))) == len(names):
            spaced = enumerate(zip(names, cells[: len(raw.names)], strict=False))
            raw = raw.with_fields(written={p: cell for p, (bare, cell) in spaced if cell != bare})
    separator = SEPARATOR_NAMES.get(dialect.separator, dialect.separator)
    raw = raw.guessing(separator=separator, decimal=raw.decimal or ".")
    if settings.decimal == "auto" and raw.decimal == ",":
        raw = raw.noting(
            "Read commas in numbers as decimal marks.",
            "Many cells are numbers only that way.",
            f"If they are not, set {override('data.decimal', '.')}.",
        )
    elif raw.decimal is None:
        codes = {entry.rpartition(":")[2] for entry in entries(settings.missing)}
        _refuse_likely_thousands(raw, rows, expected.gap_codes | codes)
        raw = raw.noting_doubtful_point(cell for record in rows for cell in record.filled)
    return raw


def read_below(
    file: TextFile,
    dialect: Dialect,
    start: int,
    names: list[str] | None,
    sample: list[Record],
    settings: DataSettings,
    expected: Expected,
) -> Raw:
    """The table that begins at line `start`, of which `sample` holds the first rows."""
    source = file.source.name
    width = named = usual_width(sample)
    if names is None:
        names = numbered(width)
    else:
        named = max((place + 1 for place, name in enumerate(names) if name.strip()), default=1)
        is_padded = not any("".join(record.cells[len(names) :]).strip() for record in sample)
        width = max(width if is_padded else min(width, len(names)), named)
        names = (names + [""] * width)[:width]
    if sample:
        row_size = sum(len("".join(r.cells).encode()) + width for r in sample) / len(sample)
        # Rows may grow further down, so refuse only what is plainly too much; the rest, once read.
        check_size(source, int(0.8 * file.source.size / row_size), width)

    even = [record.cells for record in sample if len(record.cells) == width]
    gaps = gap_words(settings)
    words = [set(map(str.strip, column)) - gaps for column in zip(*even, strict=True)]
    decimal = chosen_mark(settings.decimal) or _guess_decimal(words, dialect, expected)
    verbatim = {p for name in (*expected.verbatim, *expected.coded) for p in matches(name, names)}
    numeric = {p for p, own in enumerate(words) if _are_plain_numbers(own, decimal)} - verbatim
    fixed_width = {place for place in numeric if _has_fixed_width(words[place])}
    body = Body(
        file, dialect, start, width, named, numeric, fixed_width, decimal, settings, expected
    )
    columns, indices = body.read()
    check_size(source, len(indices), width)

    def locate(row: int) -> str:
        # Reading again for one message is cheaper than numbering every row.
        record = next(islice(body.records(), indices[row - 1], None), None)
        return f"line {record.line}" if record else f"row {row}"

    seen_gaps = {cells[place].strip() for cells in even for place in numeric} & gaps
    origin = Origin(
        source,
        locate,
        guesses={"encoding": file.encoding},
        gap_words=frozenset(seen_gaps),
        records=None if dialect.is_arff else (body, indices),
    )
    raw = Raw.of(origin, names, columns, len(indices), decimal)
    for repair, lines in body.repairs.items():
        seen, why, remedy, kind = _REPAIRS[repair]
        where = f"{counted(len(lines), 'line')} ({listed(list(map(str, lines)))})"
        raw = raw.noting(seen.format(where if lines[1:] else f"line {lines[0]}"), why, remedy, kind)
    return raw


def _names(header: Record, rows: list[Record]) -> list[str]:
    names, width = header.cells, usual_width(rows or [header])
    if names[0] == "#" and len(names) == width + 1:  # as NumPy writes it
        return names[1:]
    # R leaves out the name of its first column, which holds the rows' own names.
    is_short = all(len(row.cells) == len(names) + 1 for row in rows) and len(names) > 1
    if is_short and len({row.cells[0] for row in rows}) == len(rows) > 2:
        return ["", *names] if any(row.cells[-1].strip() for row in rows) else names
    return names


def _guess_decimal(words: list[set[str]], dialect: Dialect, expected: Expected) -> Mark | None:
    """`words` holds each column's. Levels and answers such as 1,3 say nothing of decimals."""
    levels: frozenset[str] = frozenset()
    if dialect.separator != ";" and not expected.decimal_comma:
        words = [own for own in words if not are_answers(own)]
        levels = expected.levels
    decimal = guess_mark([word for own in words for word in own if word not in levels])
    return decimal or ("," if expected.decimal_comma and dialect.separator == ";" else None)


def _are_plain_numbers(words: set[str], decimal: Mark | None) -> bool:
    if decimal == ",":
        words = {word.replace(".", "'").replace(",", ".") for word in words}
    return bool(words) and all(map(_FLOAT.fullmatch, words)) and not are_dotted_codes(words)


def _has_fixed_width(numbers: set[str]) -> bool:
    """Whether they are like postal codes: as many digits each, and too many for a year."""
    width = len(next(iter(numbers)))
    return width > 4 and all(len(word) == width and word.isdigit() for word in numbers)


def _refuse_likely_thousands(raw: Raw, sample: list[Record], gap_codes: frozenset[str]) -> None:
    """1.200 beside 950 is suspect: a program that pads decimals would have written 950.000."""
    rows = [record for record in sample if len(record.cells) == len(raw.names)]
    for place, words in enumerate(zip(*(record.cells for record in rows), strict=True)):
        padded = next(filter(_PADDED_TO_THREE.fullmatch, words), None)
        if padded and any(map(_BELOW_A_THOUSAND.fullmatch, set(map(str.strip, words)) - gap_codes)):
            raise InputError(
                f"{raw.source} line {rows[words.index(padded)].line}, column "
                f"{quoted(raw.names[place])}: the point in {quoted(padded)} could mark decimals or "
                f"thousands. Set {override('data.decimal', '.')} for decimals, or "
                f"{override('data.decimal', ',')} for thousands."
            )
