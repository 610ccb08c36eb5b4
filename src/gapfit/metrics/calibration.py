"""Whether probabilities can be taken at their word, and the correction that makes them so.

The intercept and the slope are those of Cox (1958), as Van Calster et al. (2016) use them.
"""

import math

import numpy as np
from scipy.special import expit, rel_entr

from gapfit.logistic.curvature import Hessian
from gapfit.logistic.newton import Start, find_optimum
from gapfit.logistic.objective import Problem, log_probabilities
from gapfit.metrics.uncertainty import UNDEFINED, Sampling, Score, scaled
from gapfit.support.arrays import Floats, Ints, Mask


def slope(log_odds: Floats, is_case: Mask, weights: Floats) -> Score:
    """Of the outcome on the predicted log odds: under 1, predictions are too bold."""
    cases, others = log_odds[is_case], log_odds[~is_case]
    if not (
        len(cases) and len(others) and cases.min() < others.max() and cases.max() > others.min()
    ):
        return UNDEFINED
    unit, unequal = np.array([[0.0, 1.0]]), weights if (weights != 1).any() else None

    def problem() -> Problem:
        return Problem(log_odds[:, None].copy(), is_case.astype(np.int64), 2, 0.0, unequal)

    optimum = find_optimum(problem(), Start(unit))
    if optimum.failure:
        return UNDEFINED

    def influence() -> Floats:
        inverse = Hessian(problem(), optimum.theta).solve(unit)[0] / len(log_odds)
        residuals = is_case - expit(optimum.theta[0, 0] + optimum.theta[0, 1] * log_odds)
        return scaled(residuals * (inverse[0] + inverse[1] * log_odds), inverse[1], weights)

    return Score(float(optimum.theta[0, 1]), influence)


def intercept(log_odds: Floats, is_case: Mask, weights: Floats) -> Score:
    """What must be added to the log odds for the rates to agree: under 0, risks are too high."""
    if not (0 < is_case.sum() < len(is_case)):
        return UNDEFINED
    intercepts, _ = correction(
        log_probabilities(log_odds[:, None]), is_case.astype(np.int64), weights
    )
    p = expit(log_odds + intercepts[1])
    information = max(float(weights @ (p * (1 - p))), 1e-12)
    return Score(float(intercepts[1]), lambda: scaled(is_case - p, 1 / information, weights))


def excess(p: Floats, is_case: Mask, sampling: Sampling) -> float:
    """By how many standard errors the cases outnumber those that `p` expects.

    It is the signed root of the deviance, which stays close to normal with very few cases.
    """
    weights, rows = sampling.weights, len(p)
    observed = min(float(weights @ is_case) / rows, 1)
    expected = float(np.clip(weights @ p / rows, 1e-12, 1 - 1e-12))
    plain = max(float(weights @ (p * (1 - p))), 1e-12) / rows**2
    influence = scaled(is_case - p - (observed - expected), plain, weights)
    worth = expected * (1 - expected) / max(sampling.variance(influence), plain)
    divergence = rel_entr([observed, 1 - observed], [expected, 1 - expected]).sum()
    return math.copysign(math.sqrt(2 * worth * max(divergence, 0)), observed - expected)


def corrected(log_p: Floats, intercepts: Floats, slope: float) -> Floats:
    return log_probabilities(intercepts + slope * log_p)


def correction(
    log_p: Floats, labels: Ints, weights: Floats, with_slope: bool = False
) -> tuple[Floats, float]:
    """The intercepts, the first of them 0, and the slope under which `corrected` fits best.

    Every class must have a row. The terms differ by class, which our solvers have no room for.
    """
    from scipy.optimize import minimize  # slow to import

    shares, is_own = weights / weights.sum(), np.eye(log_p.shape[1])[labels]

    def split(theta: Floats) -> tuple[Floats, float]:
        return (np.append(0, theta[:-1]), theta[-1]) if with_slope else (np.append(0, theta), 1.0)

    def cost_and_gradient(theta: Floats) -> tuple[float, Floats]:
        new = corrected(log_p, *split(theta))
        residuals = (np.exp(new) - is_own) * shares[:, None]
        gradient = np.append(residuals.sum(axis=0)[1:], np.vdot(residuals, log_p))
        return -float(shares @ (new * is_own).sum(axis=1)), gradient[: len(theta)]

    start = np.append(np.zeros(log_p.shape[1] - 1), [1.0] * with_slope)
    return split(minimize(cost_and_gradient, start, jac=True, tol=1e-9).x)
