"""How large each component of each term is, learned by maximising the evidence.

The update is MacKay's (1992), for overlapping components as in Wood and Fasiolo (2017).
"""

import numpy as np
from scipy.linalg import blas, lapack

from gapfit.curves.priors import Component
from gapfit.support.arrays import Floats, Ints

BORROWED = 3  # how many weights' worth a component learns from the others of its kind


class Variances:
    """The prior variance of each column: the sum over its components of factor × spectrum."""

    def __init__(self) -> None:
        self._components: list[tuple[int, Component]] = []  # each with its first column
        self._factors = np.empty(0)

    def add(self, components: list[tuple[int, Component]], factors: list[float]) -> None:
        self._components += components
        self._factors = np.append(self._factors, factors)
        _, self._kind = np.unique(
            [component.kind for _, component in self._components], return_inverse=True
        )
        # These three have an entry for each column of each component.
        self._spectrum = np.concatenate([component.spectrum for _, component in self._components])
        widths = [len(component.spectrum) for _, component in self._components]
        self._component = np.arange(len(widths)).repeat(widths)
        shifts = [start for start, _ in self._components] - (np.cumsum(widths) - widths)
        self._column = np.arange(len(self._component)) + shifts[self._component]

    @property
    def by_column(self) -> Floats:
        sums = np.bincount(self._column, self._factors[self._component] * self._spectrum)
        return np.asarray(sums, float)

    def update(self, squares: Floats, determined: Floats) -> None:
        """From each column's squared weights, and how many of them the data determine."""
        total = self.by_column
        share = self._factors[self._component] * self._spectrum / total[self._column]
        size = self._factors * np.bincount(self._component, share * (squares / total)[self._column])
        count = np.bincount(self._component, share * determined[self._column])
        size, kind = size.clip(0), self._kind
        typical = np.exp(np.bincount(kind, np.log(self._factors)) / np.bincount(kind))
        # The same update for each kind as a whole, so that all bends fade where none is needed.
        typical *= np.bincount(kind, size / self._factors) + BORROWED
        typical /= np.bincount(kind, count) + BORROWED
        self._factors = (size + BORROWED * typical[kind]) / (count + BORROWED)


class Posterior:
    """Laplace's approximation for one output's weights, which can be redone under a new prior."""

    def __init__(self, x: Floats, curvature: Floats, probabilities: Floats) -> None:
        self._total, self._root = curvature.sum(), np.sqrt(curvature)
        self._x = x - curvature @ x / self._total  # which accounts for the intercept
        self._x *= self._root[:, None]
        self.information: Floats = self._x.T @ self._x
        self._tilt = 1 - 2 * probabilities
        self._skew: Floats | None = None

    def under(self, variances: Floats) -> None:
        precision = self.information + np.diag(1 / variances)
        factor, _ = lapack.dpotrf(precision.T, lower=True, overwrite_a=True)
        self._whiten, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)

    @property
    def variances(self) -> Floats:
        variances: Floats = np.einsum("ij,ij->j", self._whiten, self._whiten)
        return variances

    def variances_of(self, x: Floats, places: Ints) -> Floats:
        """Of the scores of rows that have only the columns at these places."""
        return np.asarray(((x @ self._whiten[:, places].T) ** 2).sum(axis=1))

    def solve(self, slopes: Floats) -> Floats:
        solution: Floats = slopes @ self._whiten.T @ self._whiten
        return solution

    @property
    def skew(self) -> Floats:
        """The slope of −log det H along the weights.

        Larger weights make rows surer, which lowers the curvature and so the price of weights.
        To ignore that, as the plain update does, shrinks far too much where classes separate.
        """
        if self._skew is None:
            whitened = blas.dtrmm(1.0, self._whiten, self._x.T, lower=True)
            leverages = np.einsum("ji,ji->i", whitened, whitened) + self._root**2 / self._total
            self._skew = -(leverages * self._tilt / self._root) @ self._x
        return self._skew
