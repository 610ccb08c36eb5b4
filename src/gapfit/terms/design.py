"""The design matrix: a model's terms side by side, centred and scaled."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from gapfit.support.archive import saved
from gapfit.support.arrays import Floats
from gapfit.support.kernels import column_moments, kernel
from gapfit.support.threads import for_pieces
from gapfit.tables.table import Schema
from gapfit.terms.contract import Rows, Term
from gapfit.terms.rare import are_rare

LINEAR = ("number", "levels", "value")  # each names a module beside this one
RESTRAINT = 5  # a rare term is scaled down by this, so its penalty is 25 times a level's


@dataclass(frozen=True)
class Design:
    """The arrays have an entry for each column of the matrix, which is (term − center) / scale."""

    terms: tuple[Term, ...] = saved("terms")
    center: Floats = saved("center")
    scale: Floats = saved("scale")
    spread: Floats = saved("spread")  # of a number in the training rows; 1 for the rest
    size: Floats = saved("size")  # how large the matrix's column typically is
    average: Floats | None = saved("average", None)  # of the matrix's column, in the training rows

    @property
    def parts(self) -> list[slice]:
        """Each term's columns of the matrix."""
        return parts_of(self.terms)

    def names(self, schema: Schema) -> list[str]:
        return [name for term in self.terms for name in term.names(schema)]

    def tables(self, schema: Schema, theta: Floats) -> tuple[Floats, list[Floats]]:
        """The intercepts, and what each term adds to them at its points: (*points, outputs)."""
        weights = (theta[:, 1:] / self.scale).T
        pairs = zip(self.terms, self.parts, strict=True)
        tables = [term.at_points(schema) @ weights[part] for term, part in pairs]
        return theta[:, 0] - self.center @ weights, tables

    def matrix(self, rows: Rows) -> Floats:
        return self.scaled(unscaled_matrix(self.terms, rows))

    def scaled(self, x: Floats) -> Floats:
        for_pieces(lambda part: _shift_and_scale(x[part], self.center, self.scale), *x.shape)
        return x


def learn_terms(kinds: Sequence[str], schema: Schema, rows: Rows, columns: list[int]) -> list[Term]:
    """In the order of the table's columns."""
    terms = [term for kind in kinds for term in Term.of_kind(kind).learn(schema, rows, columns)]
    return sorted(terms, key=lambda term: term.sources)


def fit_design(terms: Sequence[Term], rows: Rows, standardize: bool) -> tuple[Design, Floats]:
    """The design that these training rows give, and their matrix."""
    x, widths = unscaled_matrix(terms, rows), [term.width for term in terms]
    _, mean, spread = column_moments(x, rows.weights)
    spread[np.repeat([not t.IS_NUMBER for t in terms], widths)] = 1
    zeros, ones = np.zeros_like(mean), np.ones_like(mean)
    # Centring a level or a flag moves no optimum, as the intercept is free, but shortens the way.
    if standardize:
        scale, rare = spread.copy(), are_rare(terms, rows, x).repeat(widths)
        scale[rare] = np.maximum(RESTRAINT * np.ptp(x[:, rare], axis=0), spread[rare])
        design = Design(tuple(terms), mean, scale, spread, ones, zeros)
    else:
        design = Design(tuple(terms), zeros, ones, spread, abs(mean) + spread, mean)
    return design, design.scaled(x)


def parts_of(terms: Sequence[Term]) -> list[slice]:
    edges = accumulate((term.width for term in terms), initial=0)
    return [slice(start, stop) for start, stop in pairwise(edges)]


def unscaled_matrix(terms: Sequence[Term], rows: Rows) -> Floats:
    *starts, width = accumulate((term.width for term in terms), initial=0)
    by_kind: dict[type[Term], list[int]] = {}
    for place, term in enumerate(terms):
        by_kind.setdefault(type(term), []).append(place)
    x = np.zeros((len(rows.filled), width))

    def write(part: slice) -> None:
        for kind, places in by_kind.items():
            kind.write(
                [terms[p] for p in places], rows.take(part), x[part], np.take(starts, places)
            )

    for_pieces(write, *x.shape)
    return x


@kernel
def _shift_and_scale(x: Floats, center: Floats, scale: Floats) -> None:
    for i in range(len(x)):
        for j in range(len(center)):
            x[i, j] = (x[i, j] - center[j]) / scale[j]
