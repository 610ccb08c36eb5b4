"""Unpenalised coefficients against the last class, with variances, for intervals."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigh, qr

from gapfit.logistic.curvature import information
from gapfit.logistic.newton import find_optimum
from gapfit.logistic.objective import Problem, log_probabilities, scores, with_ones
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.kernels import column_moments


@dataclass(frozen=True)
class Estimate:
    """(classes − 1, terms), without intercepts. NaN marks a term that others repeat."""

    coefficients: Floats
    variances: Floats


def estimate(
    x: Floats, y: Ints, n_classes: int, firth: bool, groups: Ints | None = None
) -> Estimate | None:
    """By maximum likelihood or with Firth's correction; None if that has no finite answer.

    Rows that share one of `groups` may depend on each other.
    """
    _, center, spread = column_moments(x)
    x = (x - center) / spread
    kept, is_collinear = _independent_columns(x)
    if not len(kept):
        return None
    x = np.ascontiguousarray(x[:, kept])
    theta = _firth(x, y, n_classes) if firth else _maximum_likelihood(x, y, n_classes)
    if theta is None:
        return None
    covariance = np.asarray(np.linalg.inv(_information(x, theta)), np.float64)
    variances = covariance.diagonal().reshape(theta.shape)
    if groups is not None:
        # Residuals vanish near separation, and the sandwich with them. So it may only widen.
        variances = np.maximum(variances, _sandwich(x, y, theta, covariance, groups))
    both = np.full((2, n_classes - 1, len(spread)), np.nan)
    both[:, :, kept] = theta[:, 1:] / spread[kept], variances[:, 1:] / spread[kept] ** 2
    both[:, :, is_collinear] = np.nan
    return Estimate(*both)


def _independent_columns(x: Floats) -> tuple[Ints, Mask]:
    """Columns that span the rest, and the columns that take part in an exact linear relation."""
    gram = x.T @ x / len(x)
    sizes, directions = eigh(gram, driver="evd")
    relations = directions[:, sizes < 1e-9]
    order = qr(gram, mode="r", pivoting=True)[1] if relations.size else np.arange(len(gram))
    return np.sort(order[: len(gram) - relations.shape[1]]), (relations**2).sum(axis=1) > 1e-8


def _maximum_likelihood(x: Floats, y: Ints, n_classes: int) -> Floats | None:
    optimum = find_optimum(Problem(x, y, n_classes, 0.0))
    if optimum.failure:
        return None
    return -optimum.theta if n_classes == 2 else optimum.theta[:-1] - optimum.theta[-1]


def _information(x: Floats, theta: Floats) -> Floats:
    every_class = theta if len(theta) == 1 else np.vstack([theta, np.zeros(theta.shape[1])])
    return information(x, every_class)[: theta.size, : theta.size]


def _log_probabilities(x: Floats, theta: Floats) -> Floats:
    return log_probabilities(np.column_stack([scores(x, theta), np.zeros(len(x))]))


def _sandwich(x: Floats, y: Ints, theta: Floats, covariance: Floats, groups: Ints) -> Floats:
    """Cluster-robust variances (Liang and Zeger 1986)."""
    residuals = np.eye(len(theta) + 1)[y] - np.exp(_log_probabilities(x, theta))
    group = np.unique(groups, return_inverse=True)[1]
    by_group = np.column_stack(
        [np.bincount(group, own * term) for own in residuals.T[:-1] for term in with_ones(x).T]
    )
    small_sample = len(by_group) / (len(by_group) - 1) * (len(x) - 1) / (len(x) - theta.size)
    variances: Floats = small_sample * ((by_group @ covariance) ** 2).sum(axis=0)
    return variances.reshape(theta.shape)


def _firth(x: Floats, y: Ints, n_classes: int) -> Floats | None:
    """Maximise log likelihood + ½ log det(information) by Fisher scoring (Firth 1993)."""
    rows, outputs = with_ones(x), n_classes - 1
    is_class = np.eye(n_classes)[y]

    def objective(theta: Floats) -> tuple[float, Floats, Floats]:
        log_h = _log_probabilities(x, theta)
        matrix = _information(x, theta)
        sign, log_determinant = np.linalg.slogdet(matrix)
        value = (log_h * is_class).sum() + log_determinant / 2 if sign > 0 else -np.inf
        return value, np.exp(log_h[:, :-1]), matrix

    theta = np.zeros((outputs, rows.shape[1]))
    value, h, matrix = objective(theta)
    for _ in range(500):
        inverse = cho_solve(cho_factor(matrix), np.eye(theta.size))
        halfway = (rows @ inverse.reshape(*theta.shape, -1)).reshape(outputs, len(x), *theta.shape)
        leverage = np.einsum("kila,ia->ikl", halfway, rows)
        # The derivative of log det(information) in each row's scores.
        slope = np.einsum("ikk->ik", leverage) - 2 * np.einsum("ikl,il->ik", leverage, h)
        slope = h * (slope - (h * slope).sum(axis=1, keepdims=True))
        gradient = (is_class[:, :-1] - h + slope / 2).T @ rows
        step = (inverse @ gradient.ravel()).reshape(theta.shape)
        if (decrement := float(np.vdot(step, gradient))) < 1e-9:
            return theta
        for size in 0.5 ** np.arange(30):
            new_value, h, matrix = objective(theta + size * step)
            if new_value >= value + 0.25 * size * decrement:
                break
        else:
            return None
        theta, value = theta + size * step, new_value
    return None
