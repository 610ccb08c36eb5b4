"""One complete table's coefficients against the last class, and how sure they are."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh, qr

from gapfit.inference.firth import FirthLikelihood, fit_firth
from gapfit.inference.profile import Profile, profile
from gapfit.logistic.newton import find_optimum
from gapfit.logistic.objective import Problem
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.kernels import column_moments


@dataclass(frozen=True)
class Coefficients:
    """(classes − 1, terms), without intercepts. NaN marks a term that others repeat."""

    coefficients: Floats
    variances: Floats
    profile: Profile | None = None  # under Firth's correction


def estimate(
    problem: Problem, firth: bool, groups: Ints | None = None, tables: int = 1
) -> Coefficients | None:
    """By maximum likelihood or with Firth's correction; None if that has no finite answer.

    Rows that share one of `groups` may depend on each other. It will be one of `tables` estimates.
    """
    _, center, spread = column_moments(problem.x)
    x = (problem.x - center) / spread
    kept, is_collinear = _independent_columns(x)
    if not len(kept):
        return None
    problem = replace(problem, x=np.ascontiguousarray(x[:, kept]))
    likelihood = FirthLikelihood(problem)
    theta = fit_firth(likelihood) if firth else _maximum_likelihood(problem)
    if theta is None:
        return None
    covariance = np.linalg.inv(likelihood.information(theta, likelihood.weights)).astype(np.float64)
    variances: Floats = covariance.diagonal().reshape(theta.shape)
    if groups is not None:
        # Residuals vanish near separation, and the sandwich with them. So it may only widen.
        factor = _small_sample_factor(groups, theta.size, is_imputed=tables > 1)
        variances = np.maximum(variances, factor * _sandwich(likelihood, theta, covariance, groups))

    def by_term(figures: Floats, power_of_unit: int = 0) -> Floats:
        every = np.full((*figures.shape[:-1], len(spread)), np.nan)
        every[..., kept] = figures / spread[kept] ** power_of_unit
        return np.where(is_collinear, np.nan, every)

    result = Coefficients(by_term(theta[:, 1:], 1), by_term(variances[:, 1:], 2))
    if not firth:
        return result
    found = profile(likelihood, theta, variances, tables)
    found = Profile(by_term(found.half_width, 1), by_term(found.power), by_term(found.z_of_zero))
    return replace(result, profile=found)


def _independent_columns(x: Floats) -> tuple[Ints, Mask]:
    """Columns that span the rest, and the columns that take part in an exact linear relation."""
    gram = x.T @ x / len(x)
    sizes, directions = eigh(gram, driver="evd")
    relations = directions[:, sizes < 1e-9]
    order = qr(gram, mode="r", pivoting=True)[1] if relations.size else np.arange(len(gram))
    return np.sort(order[: len(gram) - relations.shape[1]]), (relations**2).sum(axis=1) > 1e-8


def _maximum_likelihood(problem: Problem) -> Floats | None:
    optimum = find_optimum(problem)
    if optimum.failure:
        return None
    return -optimum.theta if problem.n_classes == 2 else optimum.theta[:-1] - optimum.theta[-1]


def _sandwich(
    likelihood: FirthLikelihood, theta: Floats, covariance: Floats, groups: Ints
) -> Floats:
    """Cluster-robust variances (Liang and Zeger 1986)."""
    residuals = likelihood.counts - likelihood.weights * np.exp(likelihood.log_probabilities(theta))
    group = np.unique(groups, return_inverse=True)[1]
    by_group = np.column_stack(
        [np.bincount(group, own * term) for own in residuals[:-1] for term in likelihood.rows.T]
    )
    variances: Floats = ((by_group @ covariance) ** 2).sum(axis=0)
    return variances.reshape(theta.shape)


def _small_sample_factor(groups: Ints, unknowns: int, is_imputed: bool) -> float:
    """The sandwich is too small when groups are few (MacKinnon and White 1985)."""
    rows, count = len(groups), len(np.unique(groups))
    usual = count / (count - 1) * (rows - 1) / (rows - unknowns)
    # That still covers too seldom after imputation, where each unknown costs a whole group.
    return max(usual, count / max(count - unknowns, count / 2)) if is_imputed else usual
