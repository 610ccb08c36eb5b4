"""Decide what each column holds: numbers, levels, or nothing of use."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from gapfit.support.arrays import Floats, Mask
from gapfit.support.errors import InputError
from gapfit.support.words import counted, quoted, tidy
from gapfit.tables.cells.dates import days_of_words
from gapfit.tables.cells.spelling import GAPS, NUMERIC_GAPS, is_plain_number, level_key, tidy_all
from gapfit.tables.cells.text import Cells, Text
from gapfit.tables.cells.words import Words, is_numeric, is_wordy, sort_words
from gapfit.tables.checks import dates, useless
from gapfit.tables.checks.names import says_identifier
from gapfit.tables.checks.numbers import OddNumbers, odd_numbers
from gapfit.tables.columns.checkbox import BLANK, is_checkbox, read_checkbox
from gapfit.tables.columns.decisions import POOLED, Decisions
from gapfit.tables.columns.summary import summarise
from gapfit.tables.columns.values import (
    Categories,
    gap_mask,
    has_fraction,
    indices,
    recode,
    to_levels,
    to_numbers,
)
from gapfit.tables.limits import MOST_LEVELS, spare_levels
from gapfit.tables.read.gap_codes import codes_by_column, entries
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import Column
from gapfit.tables.tagged import with_tagged_gaps

SOFTNESS = 0.05  # of the ordinary range: a hundredfold slip ends a quarter of that beyond it


@dataclass(frozen=True)
class Typed:
    place: int  # in the raw table
    column: Column
    values: Floats


@dataclass(frozen=True)
class Readings:
    """A first reading of some columns, by their places."""

    usable: dict[int, Typed | Categories]
    aside: dict[int, str]  # with the reason
    problems: dict[int, str]  # with the error


@dataclass
class TypeInference:
    """Types the columns of one table, and keeps account of what it decided."""

    raw: Raw
    settings: DataSettings
    level_names: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # built-in sets'

    def __post_init__(self) -> None:
        raw, settings = self.raw, self.settings
        self.decisions = Decisions(raw, settings)
        self.spares_used = 0
        self._odd_numbers: dict[int, OddNumbers] = {}
        self._file_codes: list[float] = []
        self.declared_codes = codes_by_column(raw, settings.missing)
        self.trusted = _trusted(raw, settings)
        self.days: dict[int, Floats] = {}  # of the columns that hold dates
        self.ignored = {raw.find(name, "data.ignore") for name in settings.ignore}
        self.numeric = {raw.find(name, "data.numeric") for name in settings.numeric}
        self.categorical = {raw.find(name, "data.categorical") for name in settings.categorical}
        if both := self.numeric & self.categorical:
            raise InputError(
                f"Column {quoted(raw.names[min(both)])} is in both data.numeric and "
                "data.categorical. Take it out of one."
            )

    def read(self, places: Iterable[int]) -> Readings:
        readings = Readings({}, {}, {})
        for place in places:
            try:
                reading = self._read(place)
            except InputError as error:
                readings.problems[place] = str(error)
                continue
            if isinstance(reading, str):
                readings.aside[place] = reading
            else:
                readings.usable[place] = reading
        return readings

    def _read(self, place: int) -> Typed | Categories | str:
        """A first reading of the column, or the reason to set it aside."""
        name, cells, codes = (
            self.raw.names[place],
            self.raw.columns[place],
            self.declared_codes[place],
        )
        numeric, reason = self.as_numbers(place), None
        if numeric:
            low, high = span_of(numeric.values)
            if max(-low, high) >= 2**53 and _are_integers(cells):  # floats would round them
                numeric = numeric if place in self.numeric else None
            elif not low < high:
                reason = useless.CONSTANT if low == high else useless.EMPTY
            elif place not in self.numeric and not has_fraction(numeric.values):
                reason = self._numeric_dates(place, numeric.values, low, high)
        elif isinstance(cells, Text):
            words = tidy_all(cells.words)
            known = np.flatnonzero(~gap_mask(cells, codes))
            sample = [level_key(words[index]) for index in known[:200]]
            reason = useless.of_words(sample, cells.counts()[known])
            if reason == useless.DATES and self.settings.time == "auto":
                days = np.full(len(words), np.nan)
                days[known] = days_of_words([words[index] for index in known])
                self.days[place] = dates.without_placeholders(days)[cells.codes]
        is_constant = reason == useless.CONSTANT and place not in self.numeric
        if is_constant and is_checkbox(name, levels := to_levels(self.raw, place, codes)):
            column = Column(name, (levels.names[0], BLANK), missing=codes, is_checkbox=True)
            return Typed(place, column, read_checkbox(name, levels, levels.names[0])[0])
        if reason == useless.EMPTY or (reason and not self.is_asked_for(place)):
            return reason
        if numeric:
            return numeric
        return levels if (levels := to_levels(self.raw, place, codes)).keys else useless.EMPTY

    def is_asked_for(self, place: int) -> bool:
        return place in self.numeric or place in self.categorical

    def look_for_codes(self, readings: Iterable[Typed | Categories]) -> None:
        """In all the predictors first, as a code that shows in one is suspected in the others."""
        for own in readings:
            if isinstance(own, Typed) and (trusted := self.trusted[own.place]) is not None:
                self._odd_numbers[own.place] = odd_numbers(own.values, trusted)
        self._file_codes = [code for odd in self._odd_numbers.values() for code in odd.gap_codes]

    def predictor(self, place: int, reading: Typed | Categories, is_own_table: bool) -> Typed:
        """The column as the model takes it. A built-in set's numbers are trusted."""
        name = self.raw.names[place]
        if isinstance(reading, Categories):
            typed = self._categories(place, reading)
        elif reading.column.is_checkbox:
            self.decisions.add("checkbox", place)
            typed = reading
        elif (
            says_identifier(name) and place not in self.numeric and not has_fraction(reading.values)
        ):
            self.decisions.add("codes", place)
            typed = self._categories(place, to_levels(self.raw, place, self.declared_codes[place]))
        else:
            typed = self._measurements(reading, is_own_table)
        figures = summarise(typed.values, len(typed.column.levels))
        return replace(typed, column=replace(typed.column, summary=figures))

    def as_numbers(self, place: int) -> Typed | None:
        """The column as numbers, or None if it holds something else."""
        raw, name, cells = self.raw, self.raw.names[place], self.raw.columns[place]
        is_forced = place in self.numeric
        if place in self.categorical or (name in self.level_names and not is_forced):
            return None
        words = None
        if isinstance(cells, Text):
            if not is_forced and is_wordy(cells):
                return None
            words = sort_words(cells, raw.decimal, self.declared_codes[place])
            if not is_forced and not is_numeric(words):
                if not np.isnan(words.numbers).all():
                    self.decisions.add("mixed", place)
                return None
        if raw.fields[place].is_categorical and not is_forced:
            self.decisions.add("codes", place)
            return None
        if words:
            self._note_words(place, words)
        column = Column(name, missing=self.declared_codes[place], unit=words.unit if words else "")
        return Typed(place, column, to_numbers(raw, place, column, self.settings, words, is_forced))

    def _numeric_dates(self, place: int, values: Floats, low: float, high: float) -> str | None:
        name = self.raw.names[place]
        if (days := dates.days_of_integers(name, values, low, high)) is not None:
            self.days[place] = days
            return useless.DATES
        if dates.may_be_days(low, high):  # in doubt, it both predicts and orders the rows
            self.days[place] = values - dates.SPREADSHEET_1970
            self.decisions.add("days", place)
        return None

    def _measurements(self, typed: Typed, is_own_table: bool) -> Typed:
        place, column, values = typed.place, typed.column, typed.values
        if not is_own_table or (trusted := self.trusted[place]) is None:
            return Typed(place, replace(column, span=span_of(values)), values)
        odd = self._odd_numbers[place]
        if np.isin(values, self._file_codes).any():
            odd = odd_numbers(values, trusted, self._file_codes)
        self.decisions.add_odd(place, values, odd)
        values = with_tagged_gaps(values, odd.gap_codes)
        low, high = span_of(values[~np.isin(values, odd.wild)] if odd.wild else values)
        # New rows may go as far again, but for a side on which training had a wild value.
        bounds = (
            low if min(odd.wild, default=low) < low else low - (high - low),
            high if max(odd.wild, default=high) > high else high + (high - low),
        )
        column = replace(
            column, span=span_of(values), gap_codes=odd.gap_codes, doubtful=odd.doubtful
        )
        if low < high:
            column = replace(column, clip=bounds, softness=SOFTNESS * (high - low))
        return Typed(place, column, column.tamed(values))

    def _categories(self, place: int, levels: Categories) -> Typed:
        name, codes = self.raw.names[place], self.declared_codes[place]
        if meanings := self.level_names.get(name):
            names = tuple(meanings.get(key, key) for key in levels.keys)
            column = Column(name, names, codes=tuple(levels.keys), missing=codes)
            return Typed(place, column, indices(levels))
        rows = len(self.raw.rows)
        is_kept = _common_levels(levels, rows, MOST_LEVELS + spare_levels(rows) - self.spares_used)
        names = tuple(level for level, kept in zip(levels.names, is_kept, strict=True) if kept)
        if pooled := int((~is_kept).sum()):
            self.decisions.add("pooled", place, counted(pooled, "level"))
        if merged := [pair for pair in levels.merged if pair[1] in names]:
            self.decisions.add("merged", place, cell=" as ".join(map(quoted, merged[0])))
        values = tuple(compress(levels.values, is_kept))
        index = np.where(is_kept, is_kept.cumsum() - 1.0, len(names))
        column = Column(
            name, (*names, POOLED) if pooled else names, bool(pooled), values, missing=codes
        )
        self.spares_used += max(len(column.levels) - MOST_LEVELS, 0)
        return Typed(place, column, recode(levels, index))

    def _note_words(self, place: int, words: Words) -> None:
        if words.is_limit.any():
            example = words.text.first(words.is_limit)[1]
            self.decisions.add("limits", place, cell=quoted(example))
        if words.unit:
            self.decisions.add("unit", place, words.unit)
        if words.mark != (self.raw.decimal or words.mark):
            self.decisions.add("mark", place)
        gaps = (tidy(words.text.words[index]) for index in np.flatnonzero(np.isnan(words.numbers)))
        if unusual := [gap for gap in gaps if gap not in GAPS and gap.lower() in NUMERIC_GAPS]:
            self.decisions.add("gaps", place, quoted(unusual[0]))


def cells_of(reading: Typed | Categories) -> Floats:
    return reading.values if isinstance(reading, Typed) else indices(reading)


def span_of(values: Floats) -> tuple[float, float]:
    return float(np.fmin.reduce(values)), float(np.fmax.reduce(values))


def _are_integers(cells: Cells) -> bool:
    if isinstance(cells, Text):
        return any(len(word) > 15 and word.isdigit() for word in cells.words[:200])
    return cells.dtype.kind in "iu"


def _trusted(raw: Raw, settings: DataSettings) -> list[list[float] | None]:
    """Each column's values in data.not_missing, or None if the entry is its name alone."""
    given = entries(settings.not_missing)
    # Words such as NA are levels, and no numbers to trust.
    given = tuple(own for own in given if own.rpartition(":")[2] not in GAPS or own in raw.names)
    names = [own for own in given if not is_plain_number(own.rpartition(":")[2])]
    whole = {raw.find(name, "data.not_missing") for name in names}
    codes = codes_by_column(raw, tuple(own for own in given if own not in names))
    for code in (code for own in codes for code in own if not is_plain_number(code)):
        raw.find(code.rpartition(":")[0], "data.not_missing")  # refuses the misspelt column
    return [None if place in whole else list(map(float, own)) for place, own in enumerate(codes)]


def _common_levels(levels: Categories, rows: int, most: int) -> Mask:
    is_kept = levels.counts >= min(max(rows // 100, 2), 5)
    if (~is_kept).sum() == 1:
        # A pool of one level gains nothing, unless its name could identify a row.
        is_kept = levels.counts > 1
    if is_kept.sum() + (not is_kept.all()) > most:
        is_kept[np.argsort(-levels.counts, kind="stable")[most - 1 :]] = False
    return is_kept
