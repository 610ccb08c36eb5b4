"""From filled columns to the model's terms: numbers, one-hot levels and was-missing flags."""

import numpy as np

from gapfit.study.records import Encoding, Filled
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.kernels import column_moments, kernel
from gapfit.support.threads import for_pieces
from gapfit.tables.table import Column, Schema

NUMBER, WAS_MISSING = -1, -2


def encode(encoding: Encoding, values: Floats, filled: Floats, rows: Ints | None = None) -> Floats:
    """The terms of `rows`, or of all rows, from a table with and without its gaps."""
    return _scaled(_raw_terms(values, filled, rows, encoding.columns, encoding.kinds), encoding)


def fit_encoding(
    schema: Schema, values: Floats, filled: Floats, kept: Filled, indicator: bool, standardize: bool
) -> tuple[Encoding, Floats]:
    """Learn the terms from the rows and columns `kept`, and return those rows' terms as well."""
    rows, levels = np.flatnonzero(kept.rows), schema.levels
    has_level, has_gap = _survey(values, filled, rows, levels)
    terms = [
        (column, kind)
        for column in np.flatnonzero(kept.columns).tolist()
        for kind in (has_level[column].nonzero()[0].tolist() if levels[column] else [NUMBER])
    ]
    if indicator:
        terms += [
            (column, WAS_MISSING) for column in np.flatnonzero(has_gap & kept.columns).tolist()
        ]
    names = tuple(term_name(schema.columns[column], kind) for column, kind in terms)
    columns, kinds = np.array(terms, np.int64).T.copy()
    x = _raw_terms(values, filled, rows, columns, kinds)
    _, mean, spread = column_moments(x)
    spread[kinds != NUMBER] = 1
    zeros, ones = np.zeros_like(mean), np.ones_like(mean)
    # Centring a level or a flag moves no optimum, as the intercept is free, but shortens the way.
    scaling = (ones, mean, spread) if standardize else (abs(mean) + spread, zeros, ones)
    encoding = Encoding(names, columns, kinds, spread, *scaling)
    return encoding, _scaled(x, encoding)


def term_name(column: Column, kind: int) -> str:
    if kind < 0:
        return column.name if kind == NUMBER else f"{column.name} was missing"
    return f"{column.name}={column.levels[kind] if kind < len(column.levels) else '(missing)'}"


def _scaled(x: Floats, encoding: Encoding) -> Floats:
    for_pieces(lambda rows: _shift_and_scale(x[rows], encoding.center, encoding.scale), *x.shape)
    return x


def _raw_terms(
    values: Floats, filled: Floats, rows: Ints | None, columns: Ints, kinds: Ints
) -> Floats:
    chosen = np.arange(len(values)) if rows is None else rows
    x = np.empty((len(chosen), len(columns)))
    for_pieces(lambda part: _write(values, filled, chosen[part], columns, kinds, x[part]), *x.shape)
    return x


@kernel
def _survey(values: Floats, filled: Floats, rows: Ints, levels: Ints) -> tuple[Mask, Mask]:
    has_level = np.zeros((len(levels), max(levels) + 1), np.bool_)
    has_gap = np.zeros(len(levels), np.bool_)
    for i in rows:
        for j in range(len(levels)):
            has_gap[j] |= values[i, j] != values[i, j]
            if levels[j]:
                has_level[j, int(filled[i, j])] = True
    return has_level, has_gap


@kernel
def _write(
    values: Floats, filled: Floats, rows: Ints, columns: Ints, kinds: Ints, x: Floats
) -> None:
    for place in range(len(rows)):
        i = rows[place]
        for term in range(len(columns)):
            j, kind = columns[term], kinds[term]
            if kind == NUMBER:
                x[place, term] = filled[i, j]
            elif kind == WAS_MISSING:
                x[place, term] = values[i, j] != values[i, j]
            else:
                x[place, term] = filled[i, j] == kind


@kernel
def _shift_and_scale(x: Floats, center: Floats, scale: Floats) -> None:
    for i in range(len(x)):
        for j in range(len(center)):
            x[i, j] = (x[i, j] - center[j]) / scale[j]
