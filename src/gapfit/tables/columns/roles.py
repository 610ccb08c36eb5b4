"""Columns that serve a study but are no predictors: weights, counts, times, and those to keep."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from gapfit.support.arrays import Floats, Ints
from gapfit.support.errors import InputError
from gapfit.support.keys import override
from gapfit.support.words import counted, quoted
from gapfit.tables.cells.dates import days_of_words
from gapfit.tables.cells.spelling import tidy_all
from gapfit.tables.cells.text import Text
from gapfit.tables.cells.words import sort_words
from gapfit.tables.checks.groups import hash_rows
from gapfit.tables.columns.values import to_numbers
from gapfit.tables.limits import check_size
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import Column


def find_roles(raw: Raw, settings: DataSettings) -> dict[str, int]:
    """The place of each column that a key gives a role: target, group, weight, count or time."""
    names = {role: getattr(settings, role) for role in ("target", "group", "weight", "count")}
    roles: dict[str, int] = {}
    for role, name in (
        names | {"time": None if settings.time == "auto" else settings.time}
    ).items():
        if name is None:
            continue
        place = raw.find(name, f"data.{role}")
        if raw.fields[place].is_repeated:
            raise InputError(
                f"{raw.source} has more than one column {quoted(raw.names[place])} "
                f"(data.{role}). Give each its own name."
            )
        for other in (own for own in roles if roles[own] == place):
            if (other, role) != ("group", "time"):
                raise InputError(
                    f"data.{role} cannot be the {other}. Choose another column, or null."
                )
        roles[role] = place
    return roles


def weighted(raw: Raw, place: int) -> Raw:
    """The rows that weigh something, with their weights."""
    text = raw.columns[place]
    if (
        isinstance(text, Text)
        and (is_stray := sort_words(text, raw.decimal, (), "").is_stray).any()
    ):
        row, word = text.first(is_stray)
        raise InputError(
            f"{raw.place(row, place)}: {quoted(word)} is not a number. A weight (data.weight) "
            "is a number, 0 or more."
        )
    weights = to_numbers(raw, place, Column(raw.names[place]), None)
    if (is_bad := ~(weights >= 0)).any():
        row = int(is_bad.argmax())
        problem = "missing" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise InputError(
            f"{raw.place(row, place)}: the weight is {problem}, but data.weight needs a number of "
            f"0 or more in every row. Fix {counted(int(is_bad.sum()), 'such cell')}; 0 leaves a "
            "row out."
        )
    if not weights.any():
        raise InputError(
            f"{raw.source}, column {quoted(raw.names[place])}: every weight is 0, which leaves no "
            "row. Choose another data.weight, or null."
        )
    if not (counts := weights > 0).all():
        raw = raw.noting(
            f"Left out {counted(int((~counts).sum()), 'row')} with a weight of 0.",
            "Such a row counts neither in a fit nor in a score.",
            "Use gapfit predict to classify such rows.",
            kind="rows",
            rows=int((~counts).sum()),
        )
        raw = raw.take(counts)
    return replace(raw, weights=weights[counts])


def cases_of(raw: Raw, place: int) -> Ints:
    """Each case's row, by the column of data.count."""
    counts = to_numbers(raw, place, Column(raw.names[place]), DataSettings(), is_settled=True)
    if (is_bad := ~(counts >= 0) | (counts % 1 > 0)).any() or not counts.any():
        raise InputError(
            f"{raw.place(int(is_bad.argmax()), place)}: data.count needs a whole number of 0 or "
            "more in every row, and some above 0. Fix the cell or, for survey weights, use "
            "data.weight."
        )
    check_size(f"{raw.source}, with a row for each case,", int(counts.sum()), len(raw.names))
    return np.repeat(np.arange(len(counts)), counts.astype(np.int64))


def check_not_counts(raw: Raw, place: int, weights: Floats, values: Floats, labels: Ints) -> None:
    """An aggregated table has each kind of row once, and most kinds for more than one class."""
    if (weights % 1).any() or weights.mean() < 2:
        return
    kinds = len(np.unique(hash_rows(list(values.T), 0 * labels)))
    if kinds < 0.8 * len(labels) and len(np.unique(hash_rows(list(values.T), labels))) == len(
        labels
    ):
        name = raw.names[place]
        raise InputError(
            f"{raw.source}: {quoted(name)} looks like the counts of an aggregated table, whose "
            f"{weights.sum():,.0f} cases data.weight would take for {len(labels):,}. Set "
            f"{override('data.count', name)} in its place. If they are survey weights, divide "
            "them by their sum."
        )


def read_times(raw: Raw, place: int, gap_codes: tuple[str, ...]) -> Floats:
    """The column that data.time names, as its own numbers or as days."""
    cells = raw.columns[place]
    if (
        isinstance(cells, Text)
        and (words := sort_words(cells, raw.decimal, gap_codes)).is_stray.any()
    ):
        days = days_of_words(tidy_all(cells.words))
        if (is_bad := np.isnan(days) & words.is_stray).any():
            row, word = cells.first(is_bad)
            raise InputError(
                f"{raw.place(row, place)}: {quoted(word)} is not a date, but data.time needs dates "
                "or numbers. Write it like 2024-01-31, or choose another column."
            )
        times: Floats = np.where(words.is_stray, days, np.nan)[cells.codes]
    else:
        times = to_numbers(raw, place, Column(raw.names[place], missing=gap_codes), None)
    if not np.fmin.reduce(times) < np.fmax.reduce(times):
        raise InputError(
            f"{raw.source}, column {quoted(raw.names[place])} has fewer than two different times, "
            "so it cannot order the rows. Choose another data.time, or null."
        )
    return times


def kept_columns(
    raw: Raw, names: Iterable[str], key: str = "data.keep"
) -> dict[str, tuple[str, ...]]:
    """These columns as they are written."""
    names = tuple(part for name in names for part in raw.pairs.get(name, (name,)))
    texts = {raw.names[p]: raw.text(p) for p in (raw.find(name, key) for name in names)}
    return {name: tuple(np.array(t.words, object)[t.codes]) for name, t in texts.items()}
