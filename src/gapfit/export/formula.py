"""A model as sums and products of lookups in single columns, which any language can work out."""

import math
import shlex
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

import numpy as np

from gapfit.impute import mean
from gapfit.model.explain.contributions import Contributions
from gapfit.model.model import Model
from gapfit.model.predictions import toward_positive
from gapfit.support.arrays import Floats
from gapfit.support.errors import InputError
from gapfit.tables.columns.values import code_value
from gapfit.tables.new_rows.encode import gap_numbers
from gapfit.tables.table import Column, Schema
from gapfit.tables.tagged import holds
from gapfit.terms.contract import Term
from gapfit.terms.pair import Pair

MOST_COLUMNS = 400  # databases limit the columns of a query


@dataclass(frozen=True)
class Lookup:
    """A function of one column.

    line: the number times `heights[0]`      curve: straight between the points, and flat beyond
    levels: a height for each, and a gap's    gap: `heights[0]` if the cell is a gap
    equals: `heights[0]` if the cell, as it was written, is `points[0]`
    """

    column: int
    kind: Literal["line", "curve", "levels", "gap", "equals"]
    points: list[float]
    heights: list[float]

    def at(self, cells: Floats, fill: float) -> Floats:
        filled = np.where(np.isnan(cells), fill, cells)
        if self.kind in ("curve", "levels"):
            return np.asarray(np.interp(filled, self.points, self.heights))
        if self.kind == "line":
            return self.heights[0] * filled
        is_it = np.isnan(cells) if self.kind == "gap" else holds(cells, self.points[0])
        return np.where(is_it, self.heights[0], 0.0)


@dataclass(frozen=True)
class Summand:
    """What a column or a pair adds to one score, against the average training row."""

    sources: tuple[int, ...]
    constant: float
    products: list[list[Lookup]]  # each of one lookup, or for a pair of two


@dataclass(frozen=True)
class Formula:
    schema: Schema
    fills: list[float]  # a number, or a level's index
    baselines: list[float]  # of the positive class, or of each of many
    summands: list[list[Summand]]  # likewise


def formula_of(model: Model) -> Formula:
    schema, design = model.schema, model.design
    if not isinstance(model.filler, mean.Filler):
        raise InputError(
            f"A model with impute.method={model.method} needs gapfit to fill its gaps. For one "
            "that can be exported, run its study again: gapfit run TABLE --target "
            f"{shlex.quote(schema.target)} 'impute.method=[mean,special,drop]'"
        )
    if len(schema.columns) > MOST_COLUMNS:
        raise InputError(
            f"This model has {len(schema.columns):,} columns, but the limit for an export is "
            f"{MOST_COLUMNS}. Run its study again, with train.max_columns=50 or so."
        )
    theta = toward_positive(schema) * model.theta
    average = np.zeros_like(design.center) if design.average is None else design.average
    offsets = theta[:, 1:] * (design.center / design.scale + average)
    terms = list(zip(design.terms, design.parts, design.tables(schema, theta)[1], strict=True))

    def summand(sources: tuple[int, ...], output: int) -> Summand:
        own = [(term, part, table) for term, part, table in terms if term.sources == sources]
        constant = -sum(float(offsets[output, part].sum()) for _, part, _ in own)
        products = [_products(schema, term, table[..., output]) for term, _, table in own]
        return Summand(sources, constant, list(chain.from_iterable(products)))

    parts = Contributions(design, theta)
    summands = [[summand(own, output) for own in parts.parts] for output in range(len(theta))]
    return Formula(schema, model.filler.constants.tolist(), parts.baseline.tolist(), summands)


def number_codes(column: Column) -> tuple[list[float], list[float]]:
    """The numbers that are gaps: by the user's word, and for lying far outside the range."""
    low, high = column.span or (-np.inf, np.inf)
    declared = [own for own in map(code_value, column.missing) if not math.isnan(own)]
    return declared, [own for own in gap_numbers(column).tolist() if not low <= own <= high]


def _products(schema: Schema, term: Term, table: Floats) -> list[list[Lookup]]:
    if not isinstance(term, Pair):
        return [[_lookup(schema, term, table)]]
    # A pair's table has a low rank, as each side has few basis functions.
    left, sizes, right = np.linalg.svd(table, full_matrices=False)
    first, second = term.sides
    return [
        [_lookup(schema, first, left[:, n] * sizes[n]), _lookup(schema, second, right[n])]
        for n in np.flatnonzero(sizes > 1e-10)
    ]


def _lookup(schema: Schema, term: Term, heights: Floats) -> Lookup:
    kinds: Any = {"number": "line", "indicator": "gap", "value": "equals"}
    if term.KIND not in (*kinds, "curve", "levels"):
        raise InputError(f"A term of the kind {term.KIND} cannot be exported.")
    axis: Any = term.axes(schema)[0]
    points = range(len(axis)) if isinstance(axis[0], str) else axis
    return Lookup(term.column, kinds.get(term.KIND, term.KIND), [*points], heights.tolist())
