"""The strongest reasons for a row's score, in words and the user's units."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gapfit.model.predictions import output_names
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.words import called
from gapfit.tables.table import Column, Schema
from gapfit.terms.contract import Rows

REASONS = 3
NEGLIGIBLE = 0.01  # in log odds
LARGEST = 1000  # an odds ratio beyond this is not worth spelling out


def reasons(
    schema: Schema, sources: list[tuple[int, ...]], rows: Rows, parts: Floats, log_p: Floats
) -> dict[str, pd.Series]:
    """Such as "pulse is 120: raises the odds of died (x3.2)", against the average training row.

    With many classes, the odds are those of the likeliest class against the next.
    """
    every = np.arange(len(parts))
    names = [called(name, "class", quotes=False) for name in output_names(schema)]
    if len(names) == 1:
        effects, odds_of = parts[:, :, 0], names[0]
    else:
        first, second = np.argsort(-log_p, axis=1, kind="stable")[:, :2].T
        effects = parts[every, :, first] - parts[every, :, second]
        classes = pa.array(names)
        odds_of = _joined(classes.take(first), " against ", classes.take(second))
    order = np.argsort(-abs(effects).round(9), axis=1, kind="stable")
    # A part that is no pair has its one column twice.
    columns = np.array([(own[0], own[-1]) for own in sources])
    result = {}
    for rank in range(REASONS):
        part = order[:, min(rank, len(sources) - 1)]
        effect = effects[every, part] * (rank < len(sources))
        one, other = columns[part].T
        second_fact = _joined(" and ", _facts(schema, rows, np.where(one == other, -1, other)))
        text = _joined(
            _facts(schema, rows, one),
            second_fact.fill_null(""),
            pc.if_else(effect > 0, ": raises the odds of ", ": lowers the odds of "),
            odds_of,
            _factors(effect),
        )
        text = pc.if_else(abs(effect) < NEGLIGIBLE, None, text)
        result[f"reason_{rank + 1}"] = pd.Series(text, dtype="str")
    return result


def _facts(schema: Schema, rows: Rows, columns: Ints) -> pa.Array:
    """What each row holds in its one of `columns`; nothing for −1."""
    texts = [pa.nulls(0, pa.string())]
    for place in np.unique(columns):
        own = np.flatnonzero(columns == place)
        cells = rows.filled[own, place], np.isnan(rows.values[own, place])
        texts.append(
            _in_words(schema.columns[place], *cells)
            if place >= 0
            else pa.nulls(len(own), pa.string())
        )
    return pa.concat_arrays(texts).take(columns.argsort(kind="stable").argsort())


def _in_words(column: Column, values: Floats, is_gap: Mask) -> pa.Array:
    if column.levels:
        words = pa.array([*column.levels, None]).take(values.astype(int))
    else:
        words = pa.array(_rounded(column.untamed(values), np.where(is_gap, 4, 7))).cast(pa.string())
        capped = _beyond(values, None if column.softness else column.clip)
        words = _joined(words, f" {column.unit}".rstrip(), capped)
    fill = _joined(" (filled in as ", words, ")").fill_null("")
    name = called(column.name, "column", quotes=False)
    return _joined(f"{name} is ", pc.if_else(is_gap, _joined("missing", fill), words))


def _factors(effects: Floats) -> pa.Array:
    """Each effect as an odds ratio."""
    ratios = np.exp(np.clip(effects, -np.log(LARGEST), np.log(LARGEST)))
    ratios = _rounded(ratios, np.where((ratios > 1) & (ratios < 1.1), 3, 2))
    words = pa.array(ratios).cast(pa.string())
    return _joined(" (x", words, _beyond(ratios, (1 / LARGEST, LARGEST)), ")")


def _rounded(values: Floats, digits: Ints) -> Floats:
    """To so many significant digits, but never past the decimal point."""
    decimals = digits - 1 - np.floor(np.log10(np.maximum(abs(values), 1e-200)))
    scale = 10 ** np.maximum(decimals, 0)
    return np.asarray(np.rint(values * scale) / scale + 0.0)


def _beyond(values: Floats, bounds: tuple[float, float] | None) -> pa.Array:
    """The words for values that were held to these bounds."""
    low, high = bounds or (-np.inf, np.inf)
    return pc.if_else(values <= low, " or less", pc.if_else(values >= high, " or more", ""))


def _joined(*texts: pa.Array | str) -> pa.Array:
    """Row by row; nothing where one of them is nothing."""
    return pc.binary_join_element_wise(*texts, "")
