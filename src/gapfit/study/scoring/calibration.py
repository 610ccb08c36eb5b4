"""Whether probabilities can be taken at their word, and the correction that makes them so.

The intercept and the slope are those of Cox (1958), as Van Calster et al. (2016) use them.
"""

import math

import numpy as np
from scipy.special import expit, rel_entr

from gapfit.logistic.curvature import Hessian
from gapfit.logistic.newton import Start, find_optimum
from gapfit.logistic.objective import Problem, log_probabilities
from gapfit.study.scoring.uncertainty import UNDEFINED, Sample, Score, scaled
from gapfit.support.arrays import Floats, Ints, Mask


def slope(odds: Floats, is_case: Mask, weights: Floats) -> Score:
    """Of the outcome on the predicted log odds: under 1, predictions are too bold."""
    cases, others = odds[is_case], odds[~is_case]
    if not (
        len(cases) and len(others) and cases.min() < others.max() and cases.max() > others.min()
    ):
        return UNDEFINED
    unit, unequal = np.array([[0.0, 1.0]]), weights if (weights != 1).any() else None

    def problem() -> Problem:
        return Problem(odds[:, None].copy(), is_case.astype(np.int64), 2, 0.0, unequal)

    optimum = find_optimum(problem(), Start(unit))
    if optimum.failure:
        return UNDEFINED

    def influence() -> Floats:
        inverse = Hessian(problem(), optimum.theta).solve(unit)[0] / len(odds)
        residuals = is_case - expit(optimum.theta[0, 0] + optimum.theta[0, 1] * odds)
        return scaled(residuals * (inverse[0] + inverse[1] * odds), inverse[1], weights)

    return Score(float(optimum.theta[0, 1]), influence)


def intercept(odds: Floats, is_case: Mask, weights: Floats) -> Score:
    """What must be added to the log odds for the rates to agree: under 0, risks are too high."""
    if not (0 < is_case.sum() < len(is_case)):
        return UNDEFINED
    intercepts, _ = correction(log_probabilities(odds[:, None]), is_case.astype(np.int64), weights)
    p = expit(odds + intercepts[1])
    information = max(float(weights @ (p * (1 - p))), 1e-12)
    return Score(float(intercepts[1]), lambda: scaled(is_case - p, 1 / information, weights))


def excess(p: Floats, is_case: Mask, sample: Sample) -> float:
    """By how many standard errors the cases outnumber those that `p` expects.

    It is the signed root of the deviance, which stays close to normal with very few cases.
    """
    weights, rows = sample.weights, len(p)
    observed = min(float(weights @ is_case) / rows, 1)
    expected = float(np.clip(weights @ p / rows, 1e-12, 1 - 1e-12))
    plain = max(float(weights @ (p * (1 - p))), 1e-12) / rows**2
    influence = scaled(is_case - p - (observed - expected), plain, weights)
    worth = expected * (1 - expected) / max(sample.variance(influence), plain)
    divergence = rel_entr([observed, 1 - observed], [expected, 1 - expected]).sum()
    return math.copysign(math.sqrt(2 * worth * max(divergence, 0)), observed - expected)


def corrected(log_p: Floats, intercepts: Floats, slope: float) -> Floats:
    return log_probabilities(intercepts + slope * log_p)


def correction(
    log_p: Floats, labels: Ints, weights: Floats, with_slope: bool = False
) -> tuple[Floats, float]:
    """The intercepts, the first of them 0, and the slope under which `corrected` fits best.

    Every class must have a row. The terms differ by class, which the solvers have no room for.
    """
    (rows, n_classes), shares = log_p.shape, weights / weights.sum()
    free = slice(1, n_classes + with_slope)  # of θ, which is the intercepts and then the slope

    def cost_at(theta: Floats) -> tuple[float, Floats]:
        new = corrected(log_p, theta[:-1], theta[-1])
        return -float(shares @ new[np.arange(rows), labels]), np.exp(new)

    theta = np.append(np.zeros(n_classes), 1)
    cost, p = cost_at(theta)
    for _ in range(100):
        mass = p * shares[:, None]
        centred = log_p - np.einsum("ik,ik->i", p, log_p)[:, None]
        totals, mixed = mass.sum(axis=0), np.einsum("ik,ik->k", mass, centred)
        descent = np.append(
            np.bincount(labels, shares, n_classes) - totals,
            shares @ centred[np.arange(rows), labels],
        )
        hessian = np.block(
            [[np.diag(totals) - mass.T @ p, mixed[:, None]], [mixed, np.vdot(mass, centred**2)]]
        )
        step = np.zeros_like(theta)
        step[free] = np.linalg.solve(
            (hessian + 1e-12 * np.eye(len(theta)))[free, free], descent[free]
        )
        if step @ descent < 1e-14:
            return (theta + step)[:-1], float((theta + step)[-1])
        while (trial := cost_at(theta + step))[0] > cost + 1e-15:
            step /= 2
        theta, (cost, p) = theta + step, trial
    return theta[:-1], float(theta[-1])
