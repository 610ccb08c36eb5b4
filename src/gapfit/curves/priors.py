"""What is expected of a term before any label is seen.

A term's weights are a sum of independent normal variance components. A component has a spectrum:
the variance that it gives each of the term's columns, up to one factor, which the data set. At a
factor of 1, a component typically moves the log odds by about 1.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from gapfit.support.arrays import Floats
from gapfit.terms.contract import Term
from gapfit.terms.curve import Curve
from gapfit.terms.levels import Levels
from gapfit.terms.number import Number

# A level or a flag is not scaled by its spread, or one that few rows have would get a free hand.
LEVEL, FLAG = 1.2, 4.0
LEAST_LINE_VARIANCE = 0.01  # of a line from 0 to 1, for the same reason


class Component(NamedTuple):
    kind: str  # components of one kind are expected to have similar factors
    spectrum: Floats


def components_for(term: Term, variance: float) -> list[Component]:
    """`variance` is that of the term's first column."""
    if isinstance(term, Levels):
        return [Component("plain", np.full(term.width, LEVEL))]
    if isinstance(term, Number):
        return [Component("plain", np.array([1 / (variance or 1)]))]
    if not isinstance(term, Curve):
        return [Component("flag", np.full(term.width, FLAG))]
    if len(term.knots) == 2:  # the same as a category of two levels
        return [Component("plain", np.array([2 * LEVEL]))]
    line, *bends = _curve_components(term.basis)
    return [Component(line.kind, line.spectrum / max(variance, LEAST_LINE_VARIANCE)), *bends]


@cache
def _curve_components(basis: tuple[int, ...]) -> list[Component]:
    """A smooth bend (Matérn 3/2), and a rough one that can follow steps and codes.

    Cosines are the natural columns of both (Solin and Särkkä 2020).
    """
    k = np.maximum(basis, 1.0)
    is_cosine = np.array(basis) > 0
    smooth = is_cosine / (1 + k**2) ** 2
    rough = is_cosine / np.sin(np.pi / 2 * k / (k.max() + 1)) ** 1.5
    components = [
        Component("plain", 1.0 * np.equal(basis, 0)),
        Component("smooth", 2 * smooth / smooth.sum()),
        Component("rough", 2 * rough / rough.sum()),
    ]
    return components + [Component("flag", FLAG * np.less(basis, 0))] * (min(basis) < 0)
