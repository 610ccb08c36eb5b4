"""Find the pairs of columns that explain what single columns leave over."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gapfit.curves.pool import Pool
from gapfit.curves.priors import FLAG, Component
from gapfit.curves.residuals import FACTORS, Residuals
from gapfit.support.arrays import Floats
from gapfit.terms.contract import Term
from gapfit.terms.curve import Curve
from gapfit.terms.design import parts_of, unscaled_matrix
from gapfit.terms.levels import Levels
from gapfit.terms.pair import Pair

STRONGEST = 20  # columns, among which pairs are sought
COSINES, LEVELS = 6, 8  # the most that one side brings
LEAST_GAIN, LEAST_ROUGH_GAIN = 2, 1.5  # nats
TRIES_PER_PAIR = 2
SINGLE_FACTOR = 0.3  # how freely the two columns alone may make way for their pair


class Side(NamedTuple):
    term: Term
    spectrum: Floats


def add_pairs(pool: Pool, most: int) -> int:
    """Add at most so many pairs to the pool, and say how many it got."""
    sides = _sides(pool)
    if len(sides) < 2:
        return 0
    terms = [side.term for side in sides]
    parts, known = parts_of(terms), {term.sources for term in pool.terms if isinstance(term, Pair)}
    x = unscaled_matrix(terms, pool.sample.rows)
    centers = np.average(x, axis=0, weights=pool.sample.worth).round(4) + 0.0
    x = (x - centers) * np.sqrt(np.concatenate([side.spectrum for side in sides]))
    shortlist = [
        (a, b)
        for a, b in _promising(pool.residuals, x, parts)
        if (terms[a].column, terms[b].column) not in known
    ]
    pairs: list[Pair] = []
    priors, factors, residuals = [], [], pool.residuals
    for a, b in shortlist[: TRIES_PER_PAIR * most]:
        first, second = x[:, parts[a]], x[:, parts[b]]
        products = (first[:, :, None] * second[:, None]).reshape(len(x), -1)
        gain = residuals.gain(products, np.hstack([first, second]) * SINGLE_FACTOR**0.5)
        # The best of many pairs gains something by chance. The more are real, the likelier the
        # next one is (Scott and Berger 2010).
        odds_against = math.comb(len(sides), 2) / (1 + len(known) + len(pairs))
        if gain.nats > max(math.log(odds_against) + 0.5, LEAST_GAIN):
            # The next pair must explain something else.
            residuals = replace(residuals, values=residuals.values - gain.explained)
            pairs.append(Pair.of(terms[a], terms[b], [*centers[parts[a]], *centers[parts[b]]]))
            priors.append(Component("pair", np.outer(sides[a].spectrum, sides[b].spectrum).ravel()))
            factors.append(gain.factor)
        if len(pairs) == most:
            break
    if pairs:
        pool.add(pairs, factors, priors)
    return len(pairs)


def _sides(pool: Pool) -> list[Side]:
    """The coarse part of each of the strongest columns, in the table's order."""
    strengths = ((pool.theta * pool.spreads) ** 2).sum(axis=0)
    singles = [
        (term, part)
        for term, part in zip(pool.terms, parts_of(pool.terms), strict=True)
        if isinstance(term, Curve | Levels)
    ]
    singles.sort(key=lambda single: -round(float(strengths[single[1]].sum()), 9))
    sides = [_side(term, pool.spreads[part]) for term, part in singles[:STRONGEST]]
    return sorted(sides, key=lambda side: side.term.column)


def _side(term: Term, spreads: Floats) -> Side:
    if term.width <= 2:
        return Side(term.keeping(np.arange(1)), np.array([FLAG]))
    if isinstance(term, Curve):
        cosines = np.arange(1, min(len(term.knots), 1 + COSINES))
        return Side(term.keeping(cosines), 2 * cosines**-1.5 / (cosines**-1.5).sum())
    commonest = np.sort(np.argsort(-spreads.round(9), kind="stable")[:LEVELS])
    return Side(term.keeping(commonest), np.full(len(commonest), FLAG / 2))


def _promising(residuals: Residuals, x: Floats, parts: list[slice]) -> list[tuple[int, int]]:
    """Pairs of sides by their rough gain, best first. Two matrix products score all at once."""
    squares, starts = x * x, [part.start for part in parts]
    slopes = np.array([(x.T * values) @ x for values in residuals.values])
    curvatures = np.array([(squares.T * own) @ squares for own in residuals.curvatures])
    by_column = np.array([residuals.rough_gains(slopes, curvatures, f) for f in FACTORS[2:9:2]])
    by_pair = np.add.reduceat(np.add.reduceat(by_column, starts, axis=1), starts, axis=2)
    gains = np.triu(by_pair.max(axis=0), 1).round(6)
    pairs = [(a, b) for a, b in np.argwhere(gains > LEAST_ROUGH_GAIN).tolist()]
    return sorted(pairs, key=lambda pair: -gains[pair])
