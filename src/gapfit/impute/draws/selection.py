"""Which terms a column's model has. They are drawn, so the doubt about them reaches the intervals.

Each term is in or out with prior odds that fall with its degree, and rise with the weight that its
inputs already have (Chipman 1996). A score test proposes the likeliest outsiders, and Gibbs steps
on a normal approximation decide (George and McCulloch 1993).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gapfit.impute.draws.bins import Bins
from gapfit.impute.draws.conditional import Conditional, Likelihood, Terms, products
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.kernels import fast_kernel

# How many terms the rows can carry. Within that, a term is surely in: to doubt it would shrink it.
ROWS_PER_LINEAR, MOST_LINEAR = 8, 300
ROWS_PER_FURTHER, MOST_FURTHER = 15, 30
MOST_TERMS = 1000  # in all, as the work grows with their square
PER_DEGREE = 0.25  # what each further degree does to a term's prior chance
VITAL = 8.0  # the relevance of the outcome; that of another input is 1 to 4
PARENTS = 14  # inputs whose products one search tries
PROPOSED = 12  # terms in one search, and one more for each score
STRONG = 1.0  # a θ from which a term stays in
HOPELESS = -4  # log odds at which a term is not worth proposing
# The prior's standard deviation for a constant, a linear term, the outcome's, and any further one.

SCALES = np.array([3.0, 0.5, 1.2, 0.5])


@dataclass(frozen=True)
class Menu:
    """The terms that one column's model may have."""

    bins: Bins
    inputs: Ints  # the rows of `z` that it may read
    degrees: Ints  # of all rows of `z`
    is_vital: Mask  # likewise: the outcome's and the group's, whose linear terms are always in

    def start(self) -> Terms:
        """The terms that are surely in."""
        score, first = np.meshgrid(np.arange(len(self.bins.degrees)), np.append(0, self.inputs))
        parts = np.array([score.ravel(), first.ravel(), np.zeros(first.size, np.int64)])
        parts = parts.compress(np.isinf(self._odds(parts, np.zeros(len(self.degrees)))), axis=1)
        return Terms(parts, np.zeros(parts.shape[1]))

    def scales(self, parts: Ints) -> Floats:
        is_linear = self._degree(parts) == 2
        kind = np.where(parts[1] == 0, 0, np.where(is_linear, 1 + self.is_vital[parts[1]], 3))
        return SCALES[kind]

    def unexplained(self, terms: Terms, found: Likelihood) -> float:
        """The share of the column's variance. A slope of one size makes θ that much larger."""
        is_main, count = self.bins.degrees == 1, len(terms.theta)
        left = found.variances[is_main].sum() / self.bins.spread[is_main].sum()
        return float((left + count) / (found.variances.shape[1] + count))

    def redraw(
        self, model: Conditional, terms: Terms, random: np.random.Generator
    ) -> tuple[Terms, float]:
        """New terms, with θ near their mode, and the share that the old ones left unexplained."""
        found = model.likelihood(terms)
        unexplained = self.unexplained(terms, found)
        relevance = np.ones(len(self.degrees))
        wald = terms.theta**2 * found.information.diagonal()
        np.maximum.at(relevance, terms.parts[1], np.minimum(wald / 4, 4))
        relevance[self.is_vital], relevance[0] = VITAL, 2
        first, second = self._features(relevance, random)
        outsiders = np.array([np.zeros_like(first), first, second])[:, None].repeat(
            len(self.bins.degrees), 1
        )
        outsiders[0] += np.arange(len(self.bins.degrees))[:, None]
        outsiders = outsiders.reshape(3, -1)
        allowed = min(len(model.rows) / ROWS_PER_FURTHER, MOST_FURTHER)
        relevance *= np.sqrt(allowed / (self._mass(outsiders, relevance).sum() + 1e-9))

        gradient, information = _score_tests(model, found, first, second)
        precision = (unexplained / self.scales(outsiders)) ** 2
        curvature = information + precision
        log_odds = np.log(self._odds(outsiders, relevance)) + random.logistic(size=len(gradient))
        log_odds += (gradient**2 / curvature - np.log(curvature / precision)) / 2
        names = len(self.degrees) ** np.arange(3)[::-1]
        log_odds[np.isin(names @ outsiders, names @ terms.parts, kind="sort")] = -np.inf
        best = np.flatnonzero(log_odds > HOPELESS)
        room = np.clip(MOST_TERMS - len(terms.theta), 0, PROPOSED + len(self.bins.degrees))
        best = best[np.argsort(-log_odds[best])[:room]]

        parts = np.hstack([terms.parts, outsiders.take(best, axis=1)])
        theta = np.append(terms.theta, np.zeros(len(best)))
        found = model.likelihood(Terms(parts, theta))
        precision = (unexplained / self.scales(parts)) ** 2
        prior = np.log(self._odds(parts, relevance) * np.sqrt(precision))
        # Near separation, a strong term looks weak to the approximation (Hauck and Donner 1977).
        prior[abs(theta) > STRONG] = np.inf
        is_in = np.arange(len(theta)) < len(terms.theta)
        mode = _gibbs(
            found.information + np.diag(precision),
            found.gradient + found.information @ theta,
            is_in,
            prior + random.logistic(size=(2, len(theta))),
        )
        # Far from where it was taken, the approximation tells which terms, but not their θ.
        theta = mode if abs(mode - theta)[is_in].max() < 1 / unexplained**0.5 else theta
        return Terms(parts.compress(is_in, axis=1), theta[is_in]), unexplained

    def _features(self, relevance: Floats, random: np.random.Generator) -> tuple[Ints, Ints]:
        """Each input alone, and the products of some that are drawn by their relevance."""
        turns = random.exponential(size=len(self._straight)) / relevance[self._straight]
        parents = np.sort(self._straight[np.argsort(turns)[:PARENTS]])
        a, b = np.nonzero(np.tri(len(parents), k=-1, dtype=bool))
        return np.append(self.inputs, parents[a]), np.append(0 * self.inputs, parents[b])

    @cached_property
    def _straight(self) -> Ints:
        return self.inputs.compress(self.degrees[self.inputs] == 1)

    @cached_property
    def _linear_chances(self) -> Floats:
        """For each score. A rare level has few rows to carry its terms."""
        rows = len(self.bins.rows) * np.minimum(4 * self.bins.spread, 1)
        allowed = np.minimum(rows / ROWS_PER_LINEAR, MOST_LINEAR / np.sum(self.bins.degrees == 1))
        return np.asarray(allowed / max(len(self._straight), 1))

    def _degree(self, parts: Ints) -> Ints:
        return np.asarray(
            self.bins.degrees[parts[0]] + self.degrees[parts[1]] + self.degrees[parts[2]]
        )

    def _mass(self, parts: Ints, relevance: Floats) -> Floats:
        """The prior chance of a term that is more than linear."""
        degree = self._degree(parts)
        return np.asarray(
            (degree > 2) * PER_DEGREE**degree * relevance[parts[1]] * relevance[parts[2]]
        )

    def _odds(self, parts: Ints, relevance: Floats) -> Floats:
        is_linear, mass = self._degree(parts) == 2, self._mass(parts, relevance)
        linear = np.where(self.is_vital[parts[1]], 1, self._linear_chances[parts[0]])
        # A linear term that the rows cannot surely carry has odds that equal its chance.
        odds = np.where(is_linear, linear, mass / np.maximum(1 - mass, 1e-6))
        return np.where((parts[1] == 0) | (is_linear & (linear >= 1)), np.inf, odds)


def _score_tests(
    model: Conditional, found: Likelihood, first: Ints, second: Ints
) -> tuple[Floats, Floats]:
    """The gradient and the information of each product for each score, beside a constant."""
    gradient, mean, square = np.zeros((3, len(found.residuals), len(first)))
    for piece in model.pieces(model.rows):
        features = products(model.z, model.rows[piece], first, second)
        gradient += found.residuals[:, piece] @ features.T
        mean += found.variances[:, piece] @ features.T
        square += found.variances[:, piece] @ np.square(features, out=features).T
    information = square - mean**2 / (found.variances.sum(axis=1, keepdims=True) + 1e-9)
    return gradient.ravel(), np.maximum(information, 0).ravel()


@fast_kernel
def _gibbs(curvature: Floats, slope: Floats, is_in: Mask, lifts: Floats) -> Floats:
    """Redraw `is_in`, and return the mode. A row of `lifts` is the log prior odds, plus noise."""
    for t in range(len(slope)):
        if is_in[t]:
            _sweep(curvature, slope, t)
    for lift in lifts:
        for t in range(len(slope) - 1, -1, -1):
            pivot = abs(curvature[t, t])
            gain = slope[t] ** 2 / pivot + (np.log(pivot) if is_in[t] else -np.log(pivot))
            if (gain / 2 + lift[t] > 0) != is_in[t]:
                _sweep(curvature, slope, t)
                is_in[t] = not is_in[t]
    return slope


@fast_kernel
def _sweep(matrix: Floats, slope: Floats, t: int) -> None:
    """Move a term into the regression, or out of it (Goodnight 1979)."""
    row, own = matrix[t].copy(), slope[t]
    for u in range(len(row)):
        ratio = row[u] / row[t]
        for v in range(len(row)):
            matrix[u, v] -= ratio * row[v]
        slope[u] -= ratio * own
    for u in range(len(row)):
        matrix[t, u] = matrix[u, t] = row[u] / abs(row[t])
    matrix[t, t], slope[t] = -1 / row[t], own / abs(row[t])
