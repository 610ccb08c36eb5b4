"""A column's cells as subgroups: its values, or bands of its numbers, or periods of its dates."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gapfit.support.arrays import Floats, Ints
from gapfit.support.errors import InputError
from gapfit.support.words import quoted
from gapfit.tables.cells.dates import DATE, days_of_words
from gapfit.tables.cells.numbers import guess_mark, parse
from gapfit.tables.cells.spelling import level_key, matches, tidy_all
from gapfit.tables.cells.text import Text
from gapfit.tables.cells.words import sort_words
from gapfit.tables.columns.values import gap_mask
from gapfit.tables.read.raw import half_names
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import GAP, Schema, Table

FEWEST_ROWS = 10  # that a score may rest on
BANDS = 4
MOST_NUMBERS = 12  # that each make a subgroup, as the codes of sites do
MOST_SUBGROUPS = 50
OTHERS = "(others)"


class Bands(NamedTuple):
    names: list[str]
    of_row: Ints  # places in `names`


def of_columns(
    names: Iterable[str], schema: Schema, table: Table, reading: DataSettings
) -> dict[str, Bands]:
    """By each column's own name. `table` has kept them."""
    found = [kept_name(name, table) for name in names]
    return {name: _of_column(name, schema, table, reading) for name in found}


def of_predictors(schema: Schema, values: Floats) -> dict[str, Bands]:
    return {
        own.name: _of_levels(own.levels, cells) if own.levels else _of_numbers(own.untamed(cells))
        for own, cells in zip(schema.columns, values.T, strict=True)
    }


def kept_name(name: str, table: Table) -> str:
    names = list(table.kept)
    if places := matches(name, names):
        return names[places[0]]
    halves = " or ".join(map(quoted, half_names(name)))  # cells such as 120/80 are two columns
    raise InputError(f"{quoted(name)} holds pairs of numbers. Go by {halves}.")


def numbers_of(name: str, table: Table) -> Floats:
    """A column that `table` has kept, as numbers."""
    text = Text.of(np.array(table.kept[kept_name(name, table)], object))
    words = sort_words(text, guess_mark(text.words), ())
    if words.is_stray.any():
        row, word = text.first(words.is_stray)
        raise InputError(
            f"Row {table.rows[row]}, column {quoted(name)}: {quoted(word)} is not a number, but a "
            "score must be one. Fix or empty the cell."
        )
    return words.numbers.take(text.codes)


def _of_column(name: str, schema: Schema, table: Table, reading: DataSettings) -> Bands:
    cells, is_category = table.kept[name], bool(matches(name, reading.categorical))
    for place in matches(name, [column.name for column in schema.columns]):
        is_category |= bool(schema.columns[place].levels)
        if not is_category:
            return _of_numbers(schema.columns[place].untamed(table.values[:, place]))
    text = Text.of(np.array(cells, object))
    words = tidy_all(text.words)
    is_gap = gap_mask(text, reading.missing if isinstance(reading.missing, tuple) else ())
    known = [word for word, gap in zip(words, is_gap, strict=True) if not gap]

    def by_row(values: ArrayLike) -> Floats:
        by_word = np.full(len(words), np.nan)
        by_word[~is_gap] = values
        return by_word.take(text.codes)

    if not is_category:
        mark = guess_mark(known) or "."
        if not np.isnan(numbers := [parse(word, mark) for word in known]).any():
            return _of_numbers(by_row(numbers))
        if all(DATE.fullmatch(word.lower()) for word in known):
            return _of_numbers(np.floor(by_row(days_of_words(known))), _day)
    keys = [level_key(word) for word in known]
    _, first, levels = np.unique(keys, return_index=True, return_inverse=True)
    # The names of subgroups reach the page and MLflow, where no patient's code belongs.
    sizes = np.bincount(levels, np.bincount(text.codes, minlength=len(words))[~is_gap])
    if len(sizes) > MOST_NUMBERS and np.median(sizes) < FEWEST_ROWS:
        raise InputError(
            f"{quoted(name)} has {len(first):,} values, most of them in under {FEWEST_ROWS} rows, "
            "so it makes no subgroups. Choose a column such as a site or an age."
        )
    return _of_levels([known[place] for place in first], by_row(levels))


def _of_levels(names: Sequence[str], levels: Floats) -> Bands:
    """`levels` are places in `names`, or NaN. Of very many, the rarest are pooled."""
    codes = np.nan_to_num(levels, nan=-1).astype(np.int64)
    sizes = np.bincount(codes[codes >= 0], minlength=len(names))
    kept = np.sort(np.argsort(-sizes, kind="stable")[:MOST_SUBGROUPS])
    places = np.full(len(names) + 1, len(kept))
    places[kept], places[-1] = np.arange(len(kept)), len(kept) + 1
    labels = [*(names[place] for place in kept), OTHERS, GAP]
    used, of_row = np.unique(places[codes], return_inverse=True)
    return Bands([labels[place] for place in used], of_row)


def _of_numbers(values: Floats, spelled: Callable[[float], str] = "{:.10g}".format) -> Bands:
    """Bands of about equal size, each named by its least and greatest value."""
    known = values[~np.isnan(values)]
    distinct = np.unique(known)
    starts = np.arange(len(distinct))
    if len(distinct) > MOST_NUMBERS:
        cuts = np.quantile(known, np.arange(1, BANDS) / BANDS, method="lower")
        starts = np.unique([0, *np.searchsorted(distinct, cuts, "right")])
        starts = starts[starts < len(distinct)]
    names = [
        " to ".join(dict.fromkeys(spelled(distinct[end]) for end in (start, stop - 1)))
        for start, stop in pairwise([*starts, len(distinct)])
    ]
    codes = np.searchsorted(distinct[starts], values, "right") - 1
    return _of_levels(names, np.where(np.isnan(values), np.nan, codes))


def _day(days: float) -> str:
    return f"{pd.Timestamp(days, unit='D'):%Y-%m-%d}"
