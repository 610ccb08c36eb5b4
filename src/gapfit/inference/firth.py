"""Firth's (1993) penalised likelihood, which has a maximum even where the classes separate.

    log likelihood + ½ log det(information)

Here θ is (classes − 1, 1 + terms): the log odds of each class against the last. `counts` is
(classes, rows): how often each row shows each class. The penalty has the same gradient as some
pseudo-counts would add to the likelihood (Kosmidis and Firth 2011).
"""

import numpy as np
from scipy.linalg import lapack

from gapfit.logistic.curvature import information
from gapfit.logistic.objective import Problem, with_ones
from gapfit.support.arrays import Floats


class FirthLikelihood:
    def __init__(self, problem: Problem) -> None:
        self.x, self.rows = problem.x, with_ones(problem.x)
        self.weights = np.ones(len(problem.y)) if problem.weights is None else problem.weights
        self.counts = (np.arange(problem.n_classes)[:, None] == problem.y) * self.weights

    def log_probabilities(self, thetas: Floats) -> Floats:
        """(..., classes, rows), for one θ or a stack of them."""
        scores = np.zeros((*thetas.shape[:-2], *self.counts.shape))
        flat = thetas.reshape(-1, thetas.shape[-1]) @ self.rows.T
        scores[..., :-1, :] = flat.reshape(*thetas.shape[:-1], -1)
        scores -= scores.max(axis=-2, keepdims=True)
        scores -= np.log(np.exp(scores).sum(axis=-2, keepdims=True))
        return scores

    def value_and_gradient(self, thetas: Floats, counts: Floats) -> tuple[Floats, Floats]:
        log_h = self.log_probabilities(thetas)
        expected = np.exp(log_h[..., :-1, :]) * counts.sum(axis=-2, keepdims=True)
        residuals = (counts[..., :-1, :] - expected).reshape(-1, len(self.rows))
        return (counts * log_h).sum(axis=(-2, -1)), (residuals @ self.rows).reshape(thetas.shape)

    def information(self, theta: Floats, weights: Floats) -> Floats:
        every_class = theta if len(theta) == 1 else np.vstack([theta, np.zeros(theta.shape[1])])
        return information(self.x, every_class, weights)[: theta.size, : theta.size]

    def penalised(self, theta: Floats) -> tuple[float, Floats, Floats]:
        """Firth's value; the counts with its pseudo-counts; R, where RᵀR is the covariance."""
        factor, failed = lapack.dpotrf(self.information(theta, self.weights).T, lower=True)
        if failed:
            return -np.inf, self.counts, factor
        root, log_h = lapack.dtrtri(factor, lower=True)[0], self.log_probabilities(theta)
        h = np.exp(log_h)
        whitened = self.rows @ root.T.reshape(*theta.shape, -1)
        leverage = np.einsum("kip,lip->kli", whitened, whitened)
        # For each class k, (e_k − h)ᵀ leverage (e_k − h).
        toward = (leverage * h[:-1]).sum(axis=1)
        spread = np.tile((toward * h[:-1]).sum(axis=0), (len(h), 1))
        spread[:-1] += leverage.diagonal().T - 2 * toward
        # Adding a multiple of h changes no gradient. This one gives a 2 × 2 table ½ in each cell.
        pseudo_counts = self.weights * h * (spread + (h * spread).sum(axis=0) / len(theta)) / 2
        value = np.vdot(self.counts, log_h) + np.log(factor.diagonal()).sum()
        return float(value), self.counts + pseudo_counts, root


def fit_firth(likelihood: FirthLikelihood) -> Floats | None:
    """The maximum, by Fisher scoring with step halving; None if it is not found."""
    theta = np.zeros((len(likelihood.counts) - 1, likelihood.rows.shape[1]))
    value, counts, root = likelihood.penalised(theta)
    for _ in range(500):
        gradient = likelihood.value_and_gradient(theta, counts)[1]
        step = (root.T @ (root @ gradient.ravel())).reshape(theta.shape)
        if (decrement := float(np.vdot(step, gradient))) < 1e-9:
            return theta
        for size in 0.5 ** np.arange(30):
            new_value, counts, root = likelihood.penalised(theta + size * step)
            if new_value >= value + 0.25 * size * decrement:
                break
        else:
            return None
        theta, value = theta + size * step, new_value
    return None
