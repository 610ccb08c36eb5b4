"""`train.max_columns`: choose the columns that together gain the most evidence."""

import numpy as np

from gapfit.curves.pool import Pool
from gapfit.curves.sample import Sample
from gapfit.support.arrays import Floats, Ints

FACTOR = 0.5  # of every component: a few columns must each do much
SHORTLIST = 20
LEAST_GAIN = 0.5  # nats


def best_columns(sample: Sample, kinds: tuple[str, ...], most: int) -> Ints:
    """Add the best column while there is room. Then let each make way for a better, if any."""
    terms, pool = sample.terms(kinds), Pool(sample)
    if not terms:
        return np.arange(1)
    pool.add(terms, [FACTOR] * len(terms))
    owners = np.repeat([term.column for term in terms], [term.width for term in terms])
    owners[pool.worth() < min(pool.worth().max(), 1)] = -1
    chosen: list[int] = []
    while len(chosen) < most:
        gain, column = _best_beside(pool, owners, chosen)
        if chosen and gain < LEAST_GAIN:
            break
        chosen.append(column)
    # The last was chosen beside all the others already.
    for _ in range(len(chosen) - 1):
        chosen = [*chosen[1:], _best_beside(pool, owners, chosen[1:])[1]]
    return np.sort(chosen)


def _best_beside(pool: Pool, owners: Ints, chosen: list[int]) -> tuple[float, int]:
    """The best further column's gain, and its place. `owners` has one for each of the pool's."""
    is_given = np.isin(owners, chosen)
    given = pool.fit(np.flatnonzero(is_given)) if chosen else pool.x[:, :0]
    variances, is_free = pool.variances.by_column, ~is_given & (owners >= 0)
    rough = pool.residuals.rough_gains(pool.slopes, pool.curvatures, variances)
    columns, places = np.unique(owners[is_free], return_inverse=True)
    order = np.argsort(-np.bincount(places, rough[is_free]).round(6), kind="stable")

    def scaled(column: int) -> Floats:
        own = np.flatnonzero(owners == column)
        x: Floats = pool.x[:, own] * np.sqrt(variances[own])
        return x

    gains = [(pool.residuals.gain(scaled(c), given).nats, c) for c in columns[order[:SHORTLIST]]]
    return max(gains, key=lambda found: found[0], default=(-np.inf, -1))
