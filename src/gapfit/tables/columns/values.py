"""One raw column read as numbers, or as levels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.errors import InputError
from gapfit.support.keys import override
from gapfit.support.words import counted, quoted
from gapfit.tables.cells.spelling import GAPS, is_plain_number, level_key, level_keys, tidy_all
from gapfit.tables.cells.text import Text
from gapfit.tables.cells.words import Words, sort_words
from gapfit.tables.limits import LARGEST_NUMBER
from gapfit.tables.read.gap_codes import as_missing
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import Column


@dataclass(frozen=True)
class Categories:
    """A column's distinct values, with spellings of the same one merged. Numbers sort first."""

    codes: Ints  # each cell's level, or -1 for a gap
    keys: list[str]
    names: list[str]  # the commonest spelling
    counts: Ints
    merged: list[tuple[str, str]]  # a rarer spelling, and the name that it went to
    values: list[str]  # each level's code, if the names are value labels

    def first_row(self, level: int) -> int:
        return int((self.codes == level).argmax())


def to_numbers(
    raw: Raw,
    place: int,
    column: Column,
    settings: DataSettings | None,
    words: Words | None = None,
    is_settled: bool = False,
) -> Floats:
    """The column as finite numbers and NaN.

    Errors suggest keys only if there are `settings`, and another kind only if it is not settled.
    """
    cells = raw.columns[place]
    if isinstance(cells, Text):
        words = words or sort_words(cells, raw.decimal, column.missing, column.unit)
        _check_words(raw, place, words, settings, is_settled)
        values: Floats = words.numbers[cells.codes]
    else:
        values = cells.astype(np.float64, copy=False)
    if coded := [number for code in column.missing if not math.isnan(number := code_value(code))]:
        values = np.where(np.isin(values, coded), np.nan, values)
    if (too_large := abs(values) > LARGEST_NUMBER).any():
        row = int(too_large.argmax())
        word = str(values[row])
        key = f", or count it as missing with {as_missing(settings, [word])}" if settings else ""
        raise InputError(
            f"{raw.place(row, place)}: {word} is too large to compute with. Fix the cell{key}."
        )
    return values


def to_levels(raw: Raw, place: int, gap_codes: tuple[str, ...]) -> Categories:
    text = raw.text(place)
    words, declared = tidy_all(text.words), level_keys(text.declared)
    if raw.decimal == ",":
        pointed = ((word, word.replace(",", ".")) for word in words)
        words = [
            new if is_plain_number(new) and old not in declared else old for old, new in pointed
        ]
    word_keys = [
        None if is_gap else declared.get(word) or level_key(word)
        for word, is_gap in zip(words, gap_mask(text, gap_codes), strict=True)
    ]
    names: dict[str, str] = {}
    merged, word_counts = [], text.counts()
    for _, word, key in sorted(zip((-word_counts).tolist(), words, word_keys, strict=True)):
        if key is not None:
            name = key if is_plain_number(key) and word not in declared else word
            if names.setdefault(key, name) != name:
                merged.append((name, names[key]))
    keys = sorted(names, key=lambda key: (float(key) if is_plain_number(key) else math.inf, key))
    index: dict[str | None, int] = {key: level for level, key in enumerate(keys)}
    level_of = np.array([index.get(key, -1) for key in word_keys], np.int64)
    counts = np.bincount(level_of + 1, word_counts, len(keys) + 1)[1:].astype(np.int64)
    shown = [names[key] for key in keys]
    values = [text.values.get(name, name) for name in shown] if text.values else []
    return Categories(level_of.take(text.codes), keys, shown, counts, merged, values)


def has_fraction(values: Floats) -> bool:
    # The first few values usually settle it.
    return any((part > np.floor(part)).any() for part in (values[:100], values))


def recode(levels: Categories, values: list[float] | Floats) -> Floats:
    """Each cell as the value given for its level, or NaN."""
    return np.append(values, np.nan)[levels.codes]


def code_value(code: str) -> float:
    try:
        return float(code.replace(",", "."))
    except ValueError:
        return math.nan


def _check_words(
    raw: Raw, place: int, words: Words, settings: DataSettings | None, is_settled: bool
) -> None:
    text, name = words.text, raw.names[place]
    if words.unsure.any():
        row, word = text.first(words.unsure)
        raise InputError(
            f"{raw.place(row, place)}: the comma in {quoted(word)} could mark decimals or "
            f"thousands. Set {override('data.decimal', ',')} for decimals, or "
            f"{override('data.decimal', '.')} for thousands."
        )
    if not words.is_stray.any():
        return
    row, word = text.first(words.is_stray)
    problem = f"{raw.place(row, place)}: {quoted(word)} is not a number"
    if settings is None:
        raise InputError(f"{problem}, but the model takes numbers there. Fix or empty the cell.")
    strays = [text.words[index] for index in np.flatnonzero(words.is_stray)]
    if good := int(text.counts()[~np.isnan(words.numbers)].sum()):
        problem += f", but {counted(good, 'other value')} {'is' if good == 1 else 'are'}"
    remedy = "Fix the cell" if len(strays) == 1 else f"Fix all {len(strays):,} such words"
    if len(strays) <= 10:
        them = "it" if len(strays) == 1 else "them"
        remedy += f", or count {them} as missing with {as_missing(settings, strays)}"
    if raw.has_header and raw.rows[row] == 1 and "header_rows" in raw.origin.guesses:
        more = override("data.header_rows", str(int(raw.origin.guesses["header_rows"]) + 1))
        remedy += f". If this row belongs to the header, set {more}"
    if not raw.has_header and raw.rows[row] == 1:
        remedy += ". If this row names the columns, set data.header=true"
    elif not is_settled:
        as_codes = override("data.categorical", [*settings.categorical, name])
        remedy += f". If the column holds categories, set {as_codes}"
    raise InputError(f"{problem}. {remedy}.")


def gap_mask(text: Text, gap_codes: tuple[str, ...]) -> Mask:
    """Which of its words are gaps in a column of levels."""
    words, coded = tidy_all(text.words), set(map(level_key, gap_codes))
    is_gap = np.fromiter(map((GAPS - text.declared).__contains__, words), bool, len(words))
    if coded:
        is_gap |= np.array([level_key(word) in coded for word in words], bool)
    if coded and text.values:
        is_gap |= np.array([text.values.get(word) in coded for word in words], bool)
    return is_gap


def indices(levels: Categories) -> Floats:
    """Each cell as the place of its level, or NaN."""
    return recode(levels, np.arange(len(levels.keys), dtype=np.float64))


def side_by_side(columns: Sequence[Floats]) -> Floats:
    """The columns as one array in C order, copied in blocks that stay in the cache."""
    values = np.empty((len(columns[0]), len(columns)))
    for start in range(0, len(values), 4096):
        rows = slice(start, start + 4096)
        values[rows] = np.array([column[rows] for column in columns]).T
    return values
