"""Decide what each predictor is: numbers, levels, or of no use. The target is never seen."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from gapfit.support.arrays import Floats, Mask
from gapfit.support.errors import InputError
from gapfit.support.words import counted
from gapfit.tables.columns import useless
from gapfit.tables.columns.cells import (
    Levels,
    Words,
    gap_mask,
    recode,
    sort_words,
    to_levels,
    to_numbers,
)
from gapfit.tables.columns.checkbox import BLANK, is_checkbox, read_checkbox
from gapfit.tables.columns.decisions import POOLED, Decisions
from gapfit.tables.columns.extremes import span_of, wild_numbers
from gapfit.tables.limits import MOST_LEVELS, spare_levels
from gapfit.tables.read.gap_codes import codes_by_column
from gapfit.tables.read.raw import Raw, Text
from gapfit.tables.settings import DataSettings
from gapfit.tables.spelling import GAPS, NUMERIC_GAPS, quoted, tidy, tidy_all
from gapfit.tables.table import Column


@dataclass(frozen=True)
class Typed:
    column: Column
    values: Floats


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
        self.gap_codes = codes_by_column(raw, settings)
        self.ignored = {raw.find(name, "data.ignore") for name in settings.ignore}
        self.numeric = {raw.find(name, "data.numeric") for name in settings.numeric}
        self.categorical = {raw.find(name, "data.categorical") for name in settings.categorical}
        if both := self.numeric & self.categorical:
            raise InputError(
                f"Column {quoted(raw.names[min(both)])} is in both data.numeric and "
                "data.categorical. Take it out of one."
            )

    def type_column(self, place: int) -> Typed | None:
        """The column with its values, or None if it is set aside."""
        name, cells, codes = self.raw.names[place], self.raw.columns[place], self.gap_codes[place]
        numeric = self.as_numbers(place)
        reason = None
        if numeric:
            reason = useless.of_numbers(name, numeric.values, is_first=place == 0)
        elif isinstance(cells, Text):
            reason = useless.of_text(name, cells, codes)
        is_asked_for = place in self.numeric or place in self.categorical
        is_constant = reason == useless.CONSTANT and place not in self.numeric
        if is_constant and is_checkbox(name, levels := to_levels(self.raw, place, codes)):
            self.decisions.items["checkbox"].append(quoted(name))
            column = Column(name, (levels.names[0], BLANK), missing=codes, is_checkbox=True)
            return Typed(column, read_checkbox(name, levels, levels.names[0])[0])
        if reason is None or (is_asked_for and reason != useless.EMPTY):
            if numeric and not is_asked_for and useless.are_codes(name, numeric.values):
                self.decisions.items["codes"].append(quoted(name))
            elif numeric:
                return self._measurements(place, numeric)
            levels = to_levels(self.raw, place, codes)
            if levels.keys:
                return self._categories(place, levels)
        self.decisions.set_aside[name] = reason or useless.EMPTY
        if reason == useless.IDENTIFIER and self.settings.group is None:
            self._count_repeats(place, numeric)
        return None

    def as_numbers(self, place: int) -> Typed | None:
        """The column as numbers, or None if it holds something else."""
        raw, name, cells = self.raw, self.raw.names[place], self.raw.columns[place]
        is_forced = place in self.numeric
        if place in self.categorical or (name in self.level_names and not is_forced):
            return None
        words = None
        if isinstance(cells, Text):
            if not is_forced and _is_wordy(cells):
                return None
            words = sort_words(cells, raw.decimal, self.gap_codes[place])
            if not is_forced and not _is_numeric(words):
                if not np.isnan(words.numbers).all():
                    self.decisions.items["mixed"].append(quoted(name))
                return None
        if name in raw.categorical and not is_forced:
            self.decisions.items["codes"].append(quoted(name))
            return None
        if words:
            self._note_words(name, words)
        column = Column(name, missing=self.gap_codes[place], unit=words.unit if words else "")
        return Typed(column, to_numbers(raw, place, column, self.settings, words, is_forced))

    def _measurements(self, place: int, typed: Typed) -> Typed:
        values, span = typed.values, span_of(typed.values)
        if place not in self.numeric and useless.may_be_days(values):
            self.decisions.items["days"].append(quoted(typed.column.name))
        for value in wild_numbers(values, span):
            self.decisions.wild.append((int((values == value).argmax()), place, value))
        return Typed(replace(typed.column, span=span), values)

    def _count_repeats(self, place: int, numeric: Typed | None) -> None:
        if numeric:
            sizes = np.unique(numeric.values[~np.isnan(numeric.values)], return_counts=True)[1]
        else:
            text = self.raw.text(place)
            sizes = text.counts()[~gap_mask(tidy_all(text.words), self.gap_codes[place])]
        # A value that many rows share is a placeholder, and would unbalance the folds.
        if 1 < sizes.max() <= len(self.raw.rows) / 10:
            self.decisions.repeating[place] = int((sizes - 1).sum())

    def _categories(self, place: int, levels: Levels) -> Typed:
        name, codes = self.raw.names[place], self.gap_codes[place]
        if meanings := self.level_names.get(name):
            names = tuple(meanings.get(key, key) for key in levels.keys)
            column = Column(name, names, codes=tuple(levels.keys), missing=codes)
            return Typed(column, recode(levels, list(range(len(names)))))
        rows = len(self.raw.rows)
        is_kept = _common_levels(levels, rows, MOST_LEVELS + spare_levels(rows) - self.spares_used)
        names = tuple(level for level, kept in zip(levels.names, is_kept, strict=True) if kept)
        if pooled := int((~is_kept).sum()):
            self.decisions.items["pooled"].append(f"{quoted(name)} ({counted(pooled, 'level')})")
        if merged := [pair for pair in levels.merged if pair[1] in names]:
            example = " as ".join(map(quoted, merged[0]))
            self.decisions.items["merged"].append(f"{quoted(name)} ({example})")
        index = np.where(is_kept, is_kept.cumsum() - 1.0, len(names))
        column = Column(name, (*names, POOLED) if pooled else names, bool(pooled), missing=codes)
        self.spares_used += max(len(column.levels) - MOST_LEVELS, 0)
        return Typed(column, recode(levels, index))

    def _note_words(self, name: str, words: Words) -> None:
        if words.unit:
            self.decisions.items["unit"].append(f"{quoted(name)} ({words.unit})")
        if words.mark != (self.raw.decimal or words.mark):
            self.decisions.items["mark"].append(quoted(name))
        gaps = (tidy(words.text.words[index]) for index in np.flatnonzero(np.isnan(words.numbers)))
        if unusual := [gap for gap in gaps if gap not in GAPS and gap.lower() in NUMERIC_GAPS]:
            self.decisions.items["gaps"].append(f"{quoted(name)} ({quoted(unusual[0])})")


def _is_wordy(text: Text) -> bool:
    """Whether a sample holds next to no number. That spares parsing a million identifiers."""
    if len(text.words) < 2000:
        return False
    sample = text.words[:: len(text.words) // 200]
    return bool(sort_words(Text(np.arange(len(sample)), sample), None, ()).is_stray.mean() > 0.9)


def _is_numeric(words: Words) -> bool:
    """Whether the words are strays among numbers, rather than levels like 0, 1, 2 and 3+."""
    counts = words.text.counts()
    numbers, strays = counts[~np.isnan(words.numbers)], counts[words.is_stray]
    if not len(numbers):
        return False
    if strays.sum() <= max(0.05 * numbers.sum(), min(2, numbers.sum() / 3)):
        return True
    is_measured = len(numbers) > max(10, 2 * len(strays))
    return is_measured and (len(strays) <= 10 or strays.sum() <= 0.1 * numbers.sum())


def _common_levels(levels: Levels, rows: int, most: int) -> Mask:
    is_kept = levels.counts >= min(max(rows // 100, 2), 5)
    if (~is_kept).sum() == 1:
        # A pool of one level gains nothing, unless its name could identify a row.
        is_kept = levels.counts > 1
    if is_kept.sum() + (not is_kept.all()) > most:
        is_kept[np.argsort(-levels.counts, kind="stable")[most - 1 :]] = False
    return is_kept
