"""A score of whole points, with a risk for each total (Sullivan et al. 2004).

The model keeps no row, so the rounding is judged on rows that are simulated from its copula, with
the model's own probabilities as their truth.
"""

import math
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from gapfit.export.formula import Formula, Summand, formula_of
from gapfit.logistic.newton import find_optimum
from gapfit.logistic.objective import Problem
from gapfit.metrics.scores import auc
from gapfit.model.model import Model
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.errors import InputError
from gapfit.tables.table import Column, Schema
from gapfit.tables.tagged import tagged

SIMULATED = 20_000  # rows
MOST_BANDS, MOST_PAIR_BANDS = 16, 4
LEAST_BAND = 0.005  # of the rows
UNITS = 0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05  # log odds a point: the coarsest that will do
ALLOWED_LOSS = 0.001  # of the AUC, beyond what the bands cost
MOST_COLUMNS = 30


class Band(NamedTuple):
    """One answer to a question: a level, a range of numbers, a code or a gap."""

    name: str | float  # of a range, its least number
    cells: Floats  # the values that stand for it
    rows: Mask  # the simulated rows that have it


class Item(NamedTuple):
    columns: list[str]  # one, or a pair
    bands: list[list[str]]  # for each of them
    points: Ints  # with an axis for each


@dataclass(frozen=True)
class Points:
    items: list[Item]
    risks: dict[int, float]  # by total
    auc: float
    auc_of_model: float
    error: float  # how far a row's risk is typically from the model's


def points_of(model: Model) -> Points:
    schema, formula = model.schema, formula_of(model)
    if len(schema.classes) > 2 or len(schema.columns) > MOST_COLUMNS or model.copula is None:
        raise InputError(
            f"Points need two classes, at most {MOST_COLUMNS} columns, and a model from gapfit 0.2 "
            "or later. Run its study again: gapfit run TABLE --target "
            f"{shlex.quote(schema.target)} train.max_columns=6 impute.method=mean"
            + " data.positive=CLASS"
            * (len(schema.classes) > 2)
        )
    rows = model.copula.simulated(SIMULATED)
    shares = [column.summary.gap_share if column.summary else 0 for column in schema.columns]
    rows[np.random.default_rng(1).random(rows.shape) < shares] = np.nan
    p = np.exp(model.log_proba(rows)[:, schema.positive])
    tables = [_table(formula, own, rows) for own in formula.summands[0] if own.products]

    finest = _auc(np.sum([table[places] for _, _, table, places in tables], axis=0), p)
    for unit in UNITS:
        whole = [np.rint(table / unit).astype(np.int64) for _, _, table, _ in tables]
        whole = [own - own.min() for own in whole]
        totals = np.sum([own[t[3]] for own, t in zip(whole, tables, strict=True)], axis=0)
        if finest - _auc(totals, p) <= ALLOWED_LOSS:
            break
    line = np.polynomial.Polynomial(_risk_line(totals, p))
    low, high = np.quantile(totals, [0.001, 0.999], method="nearest")
    return Points(
        [_item(schema, t[0], t[1], own) for own, t in zip(whole, tables, strict=True) if own.any()],
        {total: float(expit(line(total))) for total in range(low, high + 1)},
        _auc(totals, p),
        _auc(p, p),
        float(abs(expit(line(totals)) - p).mean()),
    )


def _table(
    formula: Formula, summand: Summand, rows: Floats
) -> tuple[tuple[int, ...], list[list[Band]], Floats, tuple[Ints, ...]]:
    """Its columns, their bands, the mean log odds in each, and where each row falls."""
    sources, sides, means = summand.sources, [], []

    def at(side: int, cells: Floats) -> Floats:
        fill = formula.fills[sources[side]]
        return np.column_stack([own[side].at(cells, fill) for own in summand.products])

    for side, source in enumerate(sources):
        # A side's factors count by the size of those that they are multiplied with.
        mix = at(1 - side, rows[:100, sources[1 - side]]).T if sources[1:] else None

        def effects(cells: Floats, side: int = side, mix: Floats | None = mix) -> Floats:
            return at(side, cells).sum(axis=1) if mix is None else at(side, cells) @ mix

        codes = [own[side].points[0] for own in summand.products if own[side].kind == "equals"]
        most = MOST_PAIR_BANDS if sources[1:] else MOST_BANDS
        sides.append(_bands(formula.schema.columns[source], rows[:, source], effects, codes, most))
        means.append(np.array([at(side, band.cells).mean(axis=0) for band in sides[-1]]))
    table = means[0] @ means[1].T if sources[1:] else means[0].sum(axis=1)
    places = tuple(np.argmax([band.rows for band in own], axis=0) for own in sides)
    return sources, sides, table + summand.constant, places


def _bands(
    column: Column,
    cells: Floats,
    effects: Callable[[Floats], Floats],
    codes: list[float],
    most: int,
) -> list[Band]:
    from sklearn.tree import DecisionTreeRegressor  # slow to import

    gap = [] if column.is_checkbox else [Band("not known", np.array([np.nan]), np.isnan(cells))]
    if column.levels:
        return [
            Band(own, np.array([n + 0.0]), cells == n) for n, own in enumerate(column.levels)
        ] + gap
    exact = [
        Band(
            f"exactly {code:.15g}",
            tagged(code) if code in column.gap_codes else np.array([code]),
            cells == code,
        )
        for code in codes
    ]
    is_plain = ~np.isnan(cells) & ~np.isin(cells, codes)
    known = np.sort(cells[is_plain] if is_plain.any() else np.zeros(1))
    known = known[:: len(known) // 1000 + 1]
    ranks = np.unique(known, return_inverse=True)[1]
    tree = DecisionTreeRegressor(max_leaf_nodes=most, min_weight_fraction_leaf=LEAST_BAND)
    leaves = tree.fit(ranks[:, None], effects(known)).apply(ranks[:, None])
    slack, written = int(LEAST_BAND * len(known)), column.untamed(known)
    cuts = sorted(
        {
            _roundest(
                written[max(first - 1 - slack, 0)], written[min(first + slack, len(known) - 1)]
            )
            for first in (1 + np.flatnonzero(np.diff(leaves))).tolist()
        }
    )
    cuts = [
        cut
        for cut, next_ in pairwise([*cuts, np.inf])
        if ((written >= cut) & (written < next_)).any()
    ]
    of_known, of_row = (
        np.searchsorted(cuts, own, "right") for own in (written, column.untamed(cells))
    )
    return [
        *(
            Band(cut, known[of_known == n], is_plain & (of_row == n))
            for n, cut in enumerate([-np.inf, *cuts])
        ),
        *exact,
        *gap,
    ]


def _item(schema: Schema, sources: tuple[int, ...], sides: list[list[Band]], points: Ints) -> Item:
    """Neighbouring ranges with the same points become one."""
    names = []
    for axis, bands in enumerate(sides):
        lines = np.moveaxis(points, axis, 0)
        kept = [
            n
            for n, own in enumerate(bands)
            if not n or isinstance(own.name, str) or (lines[n] != lines[n - 1]).any()
        ]
        points, starts = points.take(kept, axis), [bands[n].name for n in kept]
        names.append([_range(*pair) for pair in pairwise([*starts, ""])])
    return Item([schema.columns[own].name for own in sources], names, points)


def _range(start: str | float, following: str | float) -> str:
    if isinstance(start, str):
        return start
    if isinstance(following, str):
        return "any number" if start == -np.inf else f"{start:.15g} or more"
    return f"{start:.15g} to " * (start > -np.inf) + f"under {following:.15g}"


def _roundest(above: float, up_to: float) -> float:
    """The number of the fewest digits in that range, and of several the nearest to its middle."""
    for power in range(math.ceil(math.log10(max(abs(above), abs(up_to)))), -300, -1):
        for step in 10.0**power, 10.0**power / 2:
            middle = round((above + up_to) / 2 / step)
            for number in (float(f"{n * step:.14g}") for n in (middle, middle + 1)):
                if above < number <= up_to:
                    return number
    return up_to


def _auc(scores: Floats, p: Floats) -> float:
    """Each row counts as a case by its probability, and as another row by the rest."""
    is_case = np.arange(2 * len(p)) < len(p)
    return auc(np.tile(scores, 2), is_case, np.append(p, 1 - p)).value


def _risk_line(totals: Ints, p: Floats) -> Floats:
    x, labels = np.tile(totals + 0.0, 2)[:, None], np.repeat([1, 0], len(p))
    return np.asarray(find_optimum(Problem(x, labels, 2, 1e-6, np.append(p, 1 - p))).theta[0])
