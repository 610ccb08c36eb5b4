"""One column given the rest of its row.

    P(bin b | row) ∝ count_b · exp(Σ_t θ_t · score[b, k_t] · z[first_t] · z[second_t])

`z` is (inputs, rows), and its input 0 is all ones. So a term t is a constant, an input or a product
of two, and it moves the mean of one of the column's scores: a level's odds, or a number's mean,
spread, skew or tails. For a category this is multinomial logistic regression.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from gapfit.impute.draws.bins import Bins
from gapfit.support.arrays import Floats, Ints
from gapfit.support.kernels import fast_kernel

MOST_STEPS = 30
TOLERANCE = 0.2  # of the Newton decrement, for each term: a draw moves it by 1
CELLS_AT_ONCE = 2**17  # bins × rows that stay in the cache


class Terms(NamedTuple):
    parts: Ints  # (3, terms): each one's score, first input and second input
    theta: Floats


class Likelihood(NamedTuple):
    value: float
    gradient: Floats
    information: Floats
    residuals: Floats  # (scores, rows)
    variances: Floats  # of the scores, likewise


@dataclass(frozen=True)
class Conditional:
    """The model's data: `rows` of `z`, which have these `weights` and fall in these bins."""

    bins: Bins
    counts: Floats
    z: Floats
    rows: Ints
    observed: Ints
    weights: Floats

    def likelihood(self, terms: Terms) -> Likelihood:
        found, (moments, places) = [], self.bins.moments
        for piece in self.pieces(self.rows):
            features, log_odds = self._log_odds(terms, self.rows[piece])
            sums, rows = moments @ np.exp(log_odds), (self.observed[piece], self.weights[piece])
            found.append(
                _derivatives(features, terms.parts[0], log_odds, sums, moments, places, *rows)
            )
        if len(found) == 1:
            return Likelihood(*found[0])
        value, gradient, information, *by_row = zip(*found, strict=True)
        return Likelihood(
            sum(value), np.sum(gradient, 0), np.sum(information, 0), *map(np.hstack, by_row)
        )

    def fit(self, terms: Terms, center: Floats, precision: Floats) -> tuple[Terms, Likelihood]:
        """The mode under a normal prior, by Newton's method with step halving."""
        (parts, theta), found = terms, self.likelihood(terms)
        for count in range(MOST_STEPS):
            gradient = found.gradient - precision * (theta - center)
            step = lapack.dposv(found.information + np.diag(precision), gradient)[1]
            # The last step goes unchecked, so no rare level's term may still be far from its mode.
            is_near = gradient @ step < TOLERANCE * len(theta) and (gradient * step).max() < 1
            if count and is_near:
                return Terms(parts, theta + step), found
            before = found.value - precision @ (theta - center) ** 2 / 2
            for _ in range(MOST_STEPS):
                found = self.likelihood(Terms(parts, theta + step))
                if found.value - precision @ (theta + step - center) ** 2 / 2 >= before - 1e-6:
                    break
                step /= 2
            theta = theta + step
        return Terms(parts, theta), found

    def draw(self, terms: Terms, rows: Ints, tilt: Floats, uniform: Floats) -> Ints:
        """A bin for each of these rows of `z`. `tilt` multiplies each bin's odds."""
        drawn = np.empty(len(rows), np.int64)
        for piece in self.pieces(rows):
            odds = np.exp(self._log_odds(terms, rows[piece])[1])
            below = (odds * tilt[:, None]).cumsum(axis=0)
            drawn[piece] = (below[:-1] < uniform[piece] * below[-1]).sum(axis=0)
        return drawn

    def pieces(self, rows: Ints) -> list[slice]:
        size = CELLS_AT_ONCE // max(len(self.counts), 128)
        return [slice(start, start + size) for start in range(0, len(rows), size)]

    def _log_odds(self, terms: Terms, rows: Ints) -> tuple[Floats, Floats]:
        features = products(self.z, rows, terms.parts[1], terms.parts[2])
        return features, _log_odds(
            features, terms.parts[0], terms.theta, self.bins.scores, self.counts
        )


@fast_kernel
def products(z: Floats, rows: Ints, first: Ints, second: Ints) -> Floats:
    """(terms, rows): the product of each term's two inputs."""
    features = np.empty((len(first), len(rows)))
    for t in range(len(features)):
        a, b = z[first[t]], z[second[t]]
        for i in range(len(rows)):
            row = np.uint64(rows[i])
            features[t, i] = a[row] * b[row]
    return features


@fast_kernel
def _log_odds(
    features: Floats, score: Ints, theta: Floats, scores: Floats, counts: Floats
) -> Floats:
    """(bins, rows), against each row's likeliest bin."""
    rows = features.shape[1]
    eta, top = np.zeros((scores.shape[1], rows)), np.full(rows, -np.inf)
    for t in range(len(theta)):
        own, weight = eta[score[t]], theta[t]
        for i in range(rows):
            own[i] += weight * features[t, i]
    log_odds: Floats = np.dot(scores, eta)
    for b in range(len(counts)):
        base = np.log(counts[b])
        for i in range(rows):
            value = log_odds[b, i] = log_odds[b, i] + base
            top[i] = value if value > top[i] else top[i]
    for b in range(len(counts)):
        for i in range(rows):
            value = log_odds[b, i] - top[i]
            log_odds[b, i] = value if value > -300 else -300  # denormal numbers are slow
    return log_odds


@fast_kernel
def _derivatives(
    features: Floats,
    score: Ints,
    log_odds: Floats,
    sums: Floats,
    moments: Floats,
    places: Ints,
    observed: Ints,
    weights: Floats,
) -> tuple[float, Floats, Floats, Floats, Floats]:
    """`Likelihood` of some rows. `sums` holds the `moments`, summed over the bins by their odds."""
    terms, rows = features.shape
    value = 0.0
    for i in range(rows):
        value += weights[i] * (log_odds[observed[i], i] - np.log(sums[0, i]))
    for m in range(1, len(sums)):
        for i in range(rows):
            sums[m, i] /= sums[0, i]
    residuals, variances = np.empty((len(places), rows)), np.empty((len(places), rows))
    for k in range(len(places)):
        for i in range(rows):
            residuals[k, i] = moments[1 + k, observed[i]] - sums[1 + k, i]
            variances[k, i] = sums[places[k, k], i] - sums[1 + k, i] ** 2
    roots = np.sqrt(weights)
    for t in range(terms):
        for i in range(rows):
            features[t, i] *= roots[i]
    gradient, means = np.zeros(terms), np.empty((terms, rows))
    for t in range(terms):
        k, total = score[t], 0.0
        for i in range(rows):
            total += features[t, i] * residuals[k, i] * roots[i]
            means[t, i] = features[t, i] * sums[1 + k, i]
        gradient[t] = total
    information = np.dot(means, means.T)
    for t in range(terms):
        for u in range(t + 1):
            place, total = places[score[t], score[u]], 0.0
            for i in range(rows if place >= 0 else 0):
                total += features[t, i] * features[u, i] * sums[place, i]
            information[t, u] = information[u, t] = total - information[t, u]
    return value, gradient, information, residuals, variances
