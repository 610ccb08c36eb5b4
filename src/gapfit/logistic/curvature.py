"""The cost's Hessian, whole or in a cheap approximation, ready to be solved against."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from scipy.linalg import blas, eigh, lapack, solve_triangular

from gapfit.logistic import sparse
from gapfit.logistic.objective import Problem, log_probabilities, scores, with_ones
from gapfit.support.arrays import Floats
from gapfit.support.kernels import fast_kernel
from gapfit.support.threads import sum_pieces


def information(x: Floats, theta: Floats, weights: Floats | None = None) -> Floats:
    """The Hessian of the summed log loss, over the flattened θ."""
    outputs, width = theta.shape

    if sparse.is_sparse(x):
        variances = _spread(scores(x, theta)[:, 0]) ** 2
        return sparse.gram(x, variances if weights is None else variances * weights)

    def factors(rows: slice) -> Floats:
        z = scores(x[rows], theta)
        return np.exp(log_probabilities(z)) if outputs > 1 else _spread(z)

    gram = weighted_gram(x, factors, weights, outputs)
    if outputs == 1:
        return gram
    # Block (k, l) is −Σ h_k h_l x xᵀ. Each row of blocks sums to zero, which gives the diagonal
    # blocks without the cancellation in h − h².
    blocks = -gram.reshape(outputs, width, outputs, width)
    for k in range(outputs):
        blocks[k, :, k] = 0
        blocks[k, :, k] = -blocks[k].sum(axis=1)
    return blocks.reshape(gram.shape)


def _spread(log_odds: Floats) -> Floats:
    """The square root of h (1 − h)."""
    return 0.5 / np.cosh(np.minimum(abs(log_odds) / 2, 700))


def weighted_gram(
    x: Floats, factors: Callable[[slice], Floats], weights: Floats | None, outputs: int = 1
) -> Floats:
    """Σ w z zᵀ over the rows, where z holds (1, x) times each of the row's `outputs` factors."""

    def piece(rows: slice) -> Floats:
        scales = factors(rows) if weights is None else factors(rows) * np.sqrt(weights[rows, None])
        weighted = _weighted_rows(x[rows], np.ascontiguousarray(scales))
        return weighted.T @ weighted

    return sum_pieces(piece, len(x), min(outputs * (1 + x.shape[1]), 256))


class Reusable(ABC):
    """A Hessian that keeps the loss's part and the penalty's apart."""

    decay: float

    def under(self, decay: float) -> Self:
        """The same under another penalty, without a pass over the rows."""
        if decay == self.decay:
            return self
        other = copy(self)
        other._penalise(decay)
        return other

    @abstractmethod
    def _penalise(self, decay: float) -> None: ...


class Hessian(Reusable):
    """The Hessian of J at θ, as a Cholesky factor."""

    def __init__(self, problem: Problem, theta: Floats) -> None:
        self._shape = theta.shape
        self._of_loss = information(problem.x, theta, problem.weights) / problem.total_weight
        self._penalise(problem.decay)

    def _penalise(self, decay: float) -> None:
        matrix, (outputs, width) = self._of_loss.copy(), self._shape
        diagonal = matrix.reshape(-1)[:: len(matrix) + 1].reshape(self._shape)
        diagonal[:, 1:] += decay
        if outputs > 1:
            # The softmax ignores a shift of all classes at once. No gradient points that way, so
            # adding curvature there changes no step, and makes the matrix invertible.
            typical = diagonal.mean(axis=0) / outputs
            terms = np.arange(width)
            matrix.reshape(*self._shape, *self._shape)[:, terms, :, terms] += typical[:, None, None]
        self.decay = decay
        self._factor, self._scale = _cholesky(matrix)
        vars(self).pop("_covariance", None)  # a copy may have another penalty's

    def solve(self, gradient: Floats) -> Floats:
        solution, _ = lapack.dpotrs(self._factor, gradient.ravel() * self._scale, lower=True)
        direction: Floats = solution * self._scale
        return direction.reshape(gradient.shape)

    @cached_property
    def _covariance(self) -> Floats:
        """H⁻¹ by output and term. Of more than two classes, for their log odds against the last."""
        root = lapack.dtrtri(self._factor, lower=True)[0] * self._scale  # H⁻¹ = rootᵀ root
        outputs, width = self._shape
        if outputs > 1:
            root = root[:, :-width] - np.tile(root[:, -width:], outputs - 1)
        free = root.shape[1] // width
        covariance: Floats = (root.T @ root).reshape(free, width, free, width)
        return covariance

    def leverages(self, x: Floats) -> Floats:
        """xᵀH⁻¹x for each row, as (rows, classes − 1, classes − 1)."""
        if sparse.is_sparse(x):
            return sparse.quadratic_forms(x, self._covariance[0, :, 0])[:, None, None]
        rows, free = with_ones(x), self._shape[0] - 1
        if not free:  # two classes: quicker without the inverse
            whitened = blas.dtrsm(1.0, self._factor, (rows * self._scale).T, lower=True)
            return np.asarray(np.einsum("ji,ji->i", whitened, whitened))[:, None, None]
        result = np.empty((len(x), free, free))
        for k, other in combinations_with_replacement(range(free), 2):
            forms = np.einsum("ij,ij->i", rows @ self._covariance[k, :, other], rows)
            result[:, k, other] = result[:, other, k] = forms
        return result


class KroneckerHessian(Reusable):
    """The Hessian as (classes × classes) ⊗ (terms × terms), after Martens and Grosse (2015)."""

    def __init__(self, problem: Problem, theta: Floats) -> None:
        x, weights = problem.x, problem.weights
        h = np.exp(log_probabilities(scores(x, theta)))
        variance = np.maximum(1 - (h * h).sum(axis=1, keepdims=True), 1e-16)
        terms = weighted_gram(x, lambda rows: np.sqrt(variance[rows]), weights)
        weighted = h if weights is None else h * weights[:, None]
        classes = (np.diag(weighted.sum(axis=0)) - weighted.T @ h) / terms[0, 0]
        classes, terms = classes + 1 / len(theta) ** 2, terms / problem.total_weight
        # One basis makes both the terms' matrix and the penalty diagonal.
        factor, scale = _cholesky(terms + np.diag([0] + [problem.decay] * x.shape[1]))
        root = solve_triangular(factor, np.diag(scale), lower=True)
        data_share, basis = eigh(root @ terms @ root.T, driver="evd")
        by_class, self._classes = eigh(classes)
        self._terms, self._of_loss = root.T @ basis, np.outer(by_class, data_share)
        self._per_decay = np.maximum(1 - data_share, 0) / (problem.decay or 1)
        self._penalise(problem.decay)

    def _penalise(self, decay: float) -> None:
        self.decay = decay
        self._curvatures = np.maximum(self._of_loss + decay * self._per_decay, 1e-12)

    def solve(self, gradient: Floats) -> Floats:
        rotated = self._classes.T @ gradient @ self._terms / self._curvatures
        direction: Floats = self._classes @ rotated @ self._terms.T
        return direction


class ScalarHessian:
    """One curvature for the intercepts and one for all weights, for a very wide table."""

    def __init__(self, problem: Problem, theta: Floats) -> None:
        h = np.exp(log_probabilities(scores(problem.x, theta)))
        variance = max(float(np.average(h * (1 - h), 0, problem.weights).mean()), 1e-16)
        # With more terms than rows, the rows span only as many directions as there are rows.
        squares = problem.mean_square() / min(problem.x.shape)
        self._curvatures = np.full(theta.shape[1], variance * squares + problem.decay)
        self._curvatures[0] = variance
        self.overstatement = float(self._curvatures[-1] / problem.decay)  # in the worst direction

    def solve(self, gradient: Floats) -> Floats:
        direction: Floats = gradient / self._curvatures
        return direction


def _cholesky(matrix: Floats) -> tuple[Floats, Floats]:
    """The lower factor of the matrix scaled to a unit diagonal, and that scale."""
    diagonal = matrix.diagonal()
    if not np.isfinite(diagonal).all():
        raise FloatingPointError("the values are too large to square")
    scale = 1 / np.sqrt(np.where(diagonal > 1e-300, diagonal, 1))
    scaled = matrix * scale
    scaled *= scale[:, None]
    # Without a penalty, columns that repeat each other make the matrix singular.
    for jitter in (1e-13, 1e-10, 1e-7, 1e-4, 1):
        np.fill_diagonal(scaled, 1 + jitter)
        factor, failed = lapack.dpotrf(scaled.T, lower=True)
        if not failed:
            break
    return factor, scale


@fast_kernel
def _weighted_rows(x: Floats, weights: Floats) -> Floats:
    width = 1 + x.shape[1]
    weighted = np.empty((len(x), weights.shape[1] * width))
    for i in range(len(x)):
        row = x[i]
        for k in range(weights.shape[1]):
            weight = weighted[i, k * width] = weights[i, k]
            target = weighted[i, k * width + 1 : (k + 1) * width]
            for j in range(len(row)):
                target[j] = weight * row[j]
    return weighted
