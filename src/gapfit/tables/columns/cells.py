"""One raw column read as numbers, or as levels."""

import math
from dataclasses import dataclass

import numpy as np

from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.errors import InputError
from gapfit.support.words import counted
from gapfit.tables.limits import LARGEST_NUMBER
from gapfit.tables.read.gap_codes import as_missing
from gapfit.tables.read.numbers import Mark, parse, shared_unit
from gapfit.tables.read.raw import Raw, Text
from gapfit.tables.settings import DataSettings
from gapfit.tables.spelling import (
    GAPS,
    NUMERIC_GAPS,
    fold,
    is_plain_number,
    level_key,
    override,
    quoted,
    tidy_all,
)
from gapfit.tables.table import Column


@dataclass(frozen=True)
class Words:
    """A text column's distinct words, sorted into numbers, gaps and the rest."""

    text: Text
    numbers: Floats  # NaN for the gaps and the rest
    is_stray: Mask
    mark: Mark
    unit: str  # that every number has beside it, if any
    unsure: Mask  # numbers that the other decimal mark would read differently, if it might apply


@dataclass(frozen=True)
class Levels:
    """A column's distinct values, with spellings of the same one merged. Numbers sort first."""

    codes: Ints  # each cell's level, or -1 for a gap
    keys: list[str]
    names: list[str]  # the commonest spelling
    counts: Ints
    merged: list[tuple[str, str]]  # a rarer spelling, and the name that it went to

    def first_row(self, level: int) -> int:
        return int((self.codes == level).argmax())


def sort_words(
    text: Text, decimal: Mark | None, gap_codes: tuple[str, ...], unit: str | None = None
) -> Words:
    """`unit` is the only one that may stand beside a number. None means to look for one."""
    gaps = NUMERIC_GAPS | set(map(fold, gap_codes))
    words = tidy_all(text.words)
    is_gap = np.array([word.casefold() in gaps for word in words], bool)
    if unit is None:
        unit = shared_unit(word for word, gap in zip(words, is_gap, strict=True) if not gap)
    words = [word.removesuffix(unit) for word in words]
    marks: tuple[Mark, Mark] = (",", ".") if decimal == "," else (".", ",")
    mark, numbers = marks[0], np.array([parse(word, marks[0]) for word in words])
    unsure = np.zeros(len(words), bool)
    if any(marks[1] in word for word in words):
        # A column may have its own mark, as when it was pasted in from elsewhere.
        other = np.array([parse(word, marks[1]) for word in words])
        if np.isnan(other).sum() < np.isnan(numbers).sum():
            mark, numbers = marks[1], other
        elif decimal is None and (np.isnan(other) == np.isnan(numbers)).all():
            unsure = abs(other - numbers) > 0
    is_percent = np.array([word.endswith("%") for word in words], bool) & ~np.isnan(numbers)
    if (~is_percent & (abs(numbers) > 0) & ~is_gap).any():  # 12% beside 13 has no one scale
        numbers[is_percent] = np.nan
    numbers[is_gap] = np.nan
    return Words(text, numbers, np.isnan(numbers) & ~is_gap, mark, unit, unsure & ~is_gap)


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
    if coded := [number for code in column.missing if not math.isnan(number := _code_value(code))]:
        values = np.where(np.isin(values, coded), np.nan, values)
    if (too_large := abs(values) > LARGEST_NUMBER).any():
        row = int(too_large.argmax())
        word = str(values[row])
        key = f", or count it as missing with {as_missing(settings, [word])}" if settings else ""
        raise InputError(
            f"{raw.place(row, place)}: {word} is too large to compute with. Fix the cell{key}."
        )
    return values


def to_levels(raw: Raw, place: int, gap_codes: tuple[str, ...]) -> Levels:
    text = raw.text(place)
    words = tidy_all(text.words)
    if raw.decimal == ",":
        words = [w.replace(",", ".") if is_plain_number(w.replace(",", ".")) else w for w in words]
    is_gap = gap_mask(words, gap_codes)
    word_keys = [None if gap else level_key(word) for word, gap in zip(words, is_gap, strict=True)]

    names: dict[str, str] = {}
    merged, word_counts = [], text.counts()
    for _, word, key in sorted(zip((-word_counts).tolist(), words, word_keys, strict=True)):
        if key is not None:
            name = key if is_plain_number(key) else word
            if names.setdefault(key, name) != name:
                merged.append((name, names[key]))
    keys = sorted(names, key=lambda key: (float(key) if is_plain_number(key) else math.inf, key))
    index: dict[str | None, int] = {key: level for level, key in enumerate(keys)}
    level_of = np.array([index.get(key, -1) for key in word_keys], np.int64)
    counts = np.bincount(level_of + 1, word_counts, len(keys) + 1)[1:].astype(np.int64)
    return Levels(level_of.take(text.codes), keys, [names[key] for key in keys], counts, merged)


def has_fraction(values: Floats) -> bool:
    # The first few values usually settle it.
    return any((part > np.floor(part)).any() for part in (values[:100], values))


def recode(levels: Levels, values: list[float] | Floats) -> Floats:
    """Each cell as the value given for its level, or NaN."""
    return np.append(values, np.nan)[levels.codes]


def _code_value(code: str) -> float:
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
            f"thousands. Set {override('decimal', ',')} for decimals, or "
            f"{override('decimal', '.')} for thousands."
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
    if not raw.has_header and raw.rows[row] == 1:
        remedy += ". If this row names the columns, set data.header=true"
    elif not is_settled:
        as_codes = override("categorical", [*settings.categorical, name])
        remedy += f". If the column holds categories, set {as_codes}"
    raise InputError(f"{problem}. {remedy}.")


def gap_mask(words: list[str], gap_codes: tuple[str, ...]) -> Mask:
    """Which of these tidy words are gaps in a column of levels."""
    coded = set(map(level_key, gap_codes))
    is_gap = np.fromiter(map(GAPS.__contains__, words), bool, len(words))
    if coded:
        is_gap |= np.array([level_key(word) in coded for word in words], bool)
    return is_gap
