"""The cost that every solver minimises, and that scores them all.

    J(θ) = mean log loss + λ/(2m) · Σ θ_j²        (the intercepts are not penalised)

`x` is (m, terms) and has no column of ones. θ is (outputs, 1 + terms), intercept first. Two classes
have one output, the log odds of class 1; more have an output each, under the softmax.
Where rows have weights, the mean is weighted and m is their sum, so 2 equals a repeated row.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gapfit.logistic.sparse import is_sparse
from gapfit.support.arrays import Floats, Ints
from gapfit.support.kernels import fast_kernel
from gapfit.support.threads import sum_pieces

BLOCK = 256  # rows that stay in cache between their scores and their share of the gradient
UNWEIGHTED = np.empty(0)  # what kernels take in place of None, so that they compile once


@dataclass(frozen=True)
class Problem:
    x: Floats  # for Newton's method and two classes, it may be in the form of `sparse`
    y: Ints
    n_classes: int
    l2: float
    weights: Floats | None = None

    @cached_property
    def total_weight(self) -> float:
        """m: the number of rows, or the sum of their weights."""
        return len(self.y) if self.weights is None else float(self.weights.sum())

    @property
    def mean_weight(self) -> float:
        return self.total_weight / len(self.y)

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of θ."""
        return 1 if self.n_classes == 2 else self.n_classes, 1 + self.x.shape[1]

    @property
    def decay(self) -> float:
        """λ/m, the penalty's curvature."""
        return self.l2 / self.total_weight

    @property
    def loss_curvature(self) -> float:
        """The most that one row's loss can curve in its scores."""
        return 0.25 if self.n_classes == 2 else 0.5

    def mean_square(self) -> float:
        """The mean of the rows' squared lengths."""
        if self.weights is None:
            return float(np.vdot(self.x, self.x)) / len(self.y)
        return float(np.average(np.einsum("ij,ij->i", self.x, self.x), weights=self.weights))

    def cost(self, theta: Floats) -> float:
        return self.cost_and_gradient(theta, with_gradient=False)[0]

    def cost_and_gradient(self, theta: Floats, with_gradient: bool = True) -> tuple[float, Floats]:
        weights = UNWEIGHTED if self.weights is None else self.weights

        if is_sparse(self.x):
            residuals, slopes = scores(self.x, theta), theta[0, 1:]
            loss = to_residuals(residuals, self.y, weights) + self.l2 / 2 * slopes @ slopes
            gradient = np.append(residuals.sum(), self.x.T @ residuals[:, 0] + self.l2 * slopes)
            return float(loss / self.total_weight), gradient[None] / self.total_weight

        def piece(rows: slice) -> Floats:
            return _sums(
                self.x[rows], self.y[rows], weights[rows], theta, self.decay, with_gradient
            )

        means = sum_pieces(piece, len(self.y), theta.size) / self.total_weight
        return float(means[0]), means[1:].reshape(theta.shape)

    def subset(self, rows: Ints, l2: float) -> "Problem":
        x = self.x[rows] if is_sparse(self.x) else self.x.take(rows, axis=0)
        weights = None if self.weights is None else self.weights[rows]
        return Problem(x, self.y[rows], self.n_classes, l2, weights)

    def evened(self) -> "Problem":
        """The same J, with heavy rows split into copies that weigh no more than the mean.

        A solver that takes one row at a time would overshoot on them. The rows at most double.
        """
        if self.weights is None:
            return self
        copies = np.ceil(self.weights / self.mean_weight * (1 - 1e-9)).astype(np.int64)
        rows = np.arange(len(copies)).repeat(copies)
        return replace(self.subset(rows, self.l2), weights=self.weights[rows] / copies[rows])


def scores(x: Floats, theta: Floats) -> Floats:
    return x @ theta[:, 1:].T + theta[:, 0]


def log_probabilities(scores: Floats) -> Floats:
    """(rows, outputs) scores as (rows, classes) log probabilities. Cannot overflow."""
    if scores.shape[1] == 1:
        shared = np.log1p(np.exp(-np.abs(scores)))
        return np.hstack([-np.maximum(scores, 0) - shared, np.minimum(scores, 0) - shared])
    shifted = scores - scores.max(axis=1, keepdims=True)
    result: Floats = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return result


def with_ones(x: Floats) -> Floats:
    """`x` behind the intercept's column of ones."""
    return np.hstack([np.ones((len(x), 1)), x])


@fast_kernel
def to_residuals(scores: Floats, labels: Ints, weights: Floats) -> float:
    """Turn each row's scores into w (h − y), in place, and return the rows' summed log loss."""
    outputs = scores.shape[1]
    loss, normalisers = 0.0, 1.0
    for i in range(len(labels)):
        weight = weights[i] if len(weights) else 1.0
        if outputs == 1:
            sign = 1.0 - 2.0 * labels[i]
            against = sign * scores[i, 0]  # the log odds of the wrong class
            small = math.exp(-abs(against))
            total = 1.0 + small
            loss += weight * max(against, 0.0)
            scores[i, 0] = weight * sign * (1.0 if against > 0 else small) / total
        else:
            top, total = scores[i, 0], 0.0
            for k in range(outputs):
                top = max(top, scores[i, k])
            loss += weight * (top - scores[i, labels[i]])
            for k in range(outputs):
                scores[i, k] = math.exp(scores[i, k] - top)
                total += scores[i, k]
            for k in range(outputs):
                scores[i, k] *= weight / total
            scores[i, labels[i]] -= weight
        if len(weights):
            loss += weight * math.log(total)
        else:  # one logarithm of a long product costs far less than a logarithm a row
            normalisers *= total
        if normalisers > 1e250:
            loss, normalisers = loss + math.log(normalisers), 1.0
    return loss + math.log(normalisers)


@fast_kernel
def _sums(
    x: Floats, y: Ints, weights: Floats, theta: Floats, decay: float, with_gradient: bool
) -> Floats:
    """These rows' share of m·J and then, flattened, of m·∇J. Reads `x` from memory once."""
    outputs, terms = theta.shape[0], x.shape[1]
    sums = np.zeros(1 + theta.size)
    gradient = sums[1:].reshape(theta.shape)
    slopes, m = np.empty((outputs, terms)), weights.sum() if len(weights) else float(len(y))
    for k in range(outputs):
        for j in range(terms):
            slopes[k, j] = theta[k, 1 + j]
            sums[0] += m * decay / 2 * slopes[k, j] ** 2
            gradient[k, 1 + j] = m * decay * slopes[k, j]
    for start in range(0, len(y), BLOCK):
        block = x[start : start + BLOCK]
        residuals = np.dot(block, slopes.T)
        for k in range(outputs):
            for i in range(len(block)):
                residuals[i, k] += theta[k, 0]
        sums[0] += to_residuals(residuals, y[start : start + BLOCK], weights[start : start + BLOCK])
        if with_gradient:
            share = np.dot(residuals.T, block)
            for k in range(outputs):
                for i in range(len(block)):
                    gradient[k, 0] += residuals[i, k]
                for j in range(terms):
                    gradient[k, 1 + j] += share[k, j]
    return sums
