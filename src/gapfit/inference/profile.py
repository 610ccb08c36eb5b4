"""Profiles of Firth's likelihood, for intervals near separation (Heinze and Schemper 2002).

A coefficient is held at some distance from its estimate while the others are fitted again. The
signed root z of the likelihood ratio is then nearly standard normal, where Wald's z is far from it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from gapfit.inference.firth import FirthLikelihood
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.threads import CELLS_PER_PIECE

Z = float(ndtri(0.975))
# The tolerance in z, and the most multiplications to spend on computing the penalty at each point.
# Imputations differ by far more than either shortcut costs, so they get the rougher pair.
ONE_TABLE, IMPUTED_TABLES = (0.01, 1e10), (0.3, 1e9)


@dataclass(frozen=True)
class Profile:
    """On each side of an estimate, |z| = Z · (distance / half_width) ** power."""

    half_width: Floats  # (2, ...): below the estimate, and above it
    power: Floats
    z_of_zero: Floats

    def z(self, distance: Floats) -> Floats:
        half_width, power = self._on_side_of(distance)
        z: Floats = np.sign(distance) * Z * (abs(distance) / half_width) ** power
        return z

    def distance(self, z: Floats) -> Floats:
        half_width, power = self._on_side_of(z)
        distance: Floats = np.sign(z) * half_width * (abs(z) / Z) ** (1 / power)
        return distance

    def _on_side_of(self, sign: Floats) -> list[Floats]:
        return [np.where(sign < 0, below, above) for below, above in (self.half_width, self.power)]


def profile(likelihood: FirthLikelihood, theta: Floats, variances: Floats, tables: int) -> Profile:
    """Of each coefficient but the intercepts, in one of `tables` imputations.

    Where `variances` exceed the model's, as with groups or weights, the likelihood ratio is
    divided by that factor (Rao and Scott 1984).
    """
    search = _Search(likelihood, theta, tables)
    terms = np.arange(theta.size).reshape(theta.shape)[:, 1:]
    held, errors = np.tile(terms.ravel(), 3), np.sqrt(variances[:, 1:])
    starts = np.stack([-Z * errors, Z * errors, -theta[:, 1:]]).ravel()
    is_limit = np.arange(len(held)) < 2 * terms.size
    inflation = (variances.ravel() / search.variances)[held]
    size = max(CELLS_PER_PIECE // likelihood.counts.size, 8)
    pieces = [slice(first, first + size) for first in range(0, len(held), size)]
    points = [search.points(held[p], starts[p], is_limit[p], inflation[p]) for p in pieces]
    distance, z, power = np.hstack(points).reshape(3, 3, *terms.shape)
    half_width = abs(distance[:2]) * (Z / z[:2]) ** (1 / power[:2])
    return Profile(half_width, power[:2], np.sign(distance[2]) * z[2])


class _Search:
    """Finds many points of the profiles at once, each with its own coefficient held."""

    def __init__(self, likelihood: FirthLikelihood, theta: Floats, tables: int) -> None:
        self._likelihood, self._theta = likelihood, theta
        self._tolerance, most_work = ONE_TABLE if tables == 1 else IMPUTED_TABLES
        self._peak, self._counts, root = likelihood.penalised(theta)
        self._covariance = np.linalg.inv(likelihood.information(theta, self._counts.sum(axis=0)))
        self.variances = (root**2).sum(axis=0)
        # A large table keeps the estimate's pseudo-counts, which change little from point to point.
        self._is_exact = 3 * tables * len(likelihood.rows) * theta.size**3 <= most_work
        if not self._is_exact:
            self._peak = float(likelihood.value_and_gradient(theta, self._counts)[0])
            self.variances = self._covariance.diagonal()

    def points(self, held: Ints, distance: Floats, is_limit: Mask, inflation: Floats) -> Floats:
        """Each point's distance, |z| and power. A limit is moved until its |z| is Z."""
        paths = self._covariance[held] / self._covariance[held, held, None]  # how the others follow
        thetas = self._theta.ravel() + distance[:, None] * paths
        counts = np.repeat(self._counts[None], len(held), axis=0)
        found, left = np.empty((3, len(held))), np.arange(len(held))
        for _ in range(30):
            thetas, values, gradients = self._refit(thetas, counts, held, paths)
            if self._is_exact:
                for point, theta in enumerate(thetas.reshape(-1, *self._theta.shape)):
                    values[point], counts[point], _ = self._likelihood.penalised(theta)
                gradients = self._evaluate(thetas, counts)[1]
            decrement = (self._steps(gradients, held, paths) * gradients).sum(axis=1)
            ratio = np.clip(2 * (self._peak - values) - decrement, 1e-12, 1e12)
            z = np.sqrt(ratio / inflation[left])
            power = np.clip(-(gradients * paths).sum(axis=1) * distance / ratio, 0.25, 4)
            found[:, left] = distance, z, power
            is_off = is_limit[left] & (abs(z - Z) > self._tolerance)
            goes_on = is_off | (decrement > self._tolerance**2)
            if not goes_on.any():
                break
            move = is_off * distance * (np.clip((Z / z) ** (1 / power), 0.5, 2) - 1)
            thetas, distance = (thetas + move[:, None] * paths)[goes_on], (distance + move)[goes_on]
            left, held, paths, counts = (each[goes_on] for each in (left, held, paths, counts))
        return found

    def _refit(
        self, thetas: Floats, counts: Floats, held: Ints, paths: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Maximise over the coefficients not held, in Barzilai and Borwein's (1988) steps."""
        values, gradients = self._evaluate(thetas, counts)
        sizes = np.ones(len(held))
        for _ in range(200):
            steps = self._steps(gradients, held, paths)
            decrements = (steps * gradients).sum(axis=1)
            if not len(left := np.flatnonzero(decrements > self._tolerance**2 / 10)):
                break
            moved = thetas[left] + sizes[left, None] * steps[left]
            new_values, new_gradients = self._evaluate(moved, counts[left])
            change = (steps[left] * (gradients[left] - new_gradients)).sum(axis=1) / decrements[
                left
            ]
            rose = new_values >= values[left]
            sizes[left] /= np.where(rose, np.maximum(change, 0.25), 3)
            better = left[rose]
            thetas[better], values[better] = moved[rose], new_values[rose]
            gradients[better] = new_gradients[rose]
        return thetas, values, gradients

    def _evaluate(self, thetas: Floats, counts: Floats) -> tuple[Floats, Floats]:
        stack = thetas.reshape(-1, *self._theta.shape)
        values, gradients = self._likelihood.value_and_gradient(stack, counts)
        return values, gradients.reshape(thetas.shape)

    def _steps(self, gradients: Floats, held: Ints, paths: Floats) -> Floats:
        """Newton's steps under the estimate's covariance, less what would move `held`."""
        free = gradients @ self._covariance
        steps: Floats = free - free[np.arange(len(held)), held, None] * paths
        return steps
