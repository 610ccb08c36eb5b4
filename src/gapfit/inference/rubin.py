"""Rubin's (1987) rules: one estimate and one interval from the fits of several drawn tables."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from gapfit.support.arrays import Floats
from gapfit.support.errors import InputError
from gapfit.support.words import listed


def pool(fits: Iterable[Any]) -> pd.DataFrame:
    """Pool one analysis of each draw: statsmodels results, or (estimates, covariance) pairs.

    Returns a row for each term, with `estimate`, `std_error`, `df`, `ci_low`, `ci_high` (95%),
    `p_value` and `missing_information`. A pair is taken to come from a large sample.
    """
    read = [_read(fit, number) for number, fit in enumerate(fits, 1)]
    if len(read) < 2:
        raise InputError("pool needs two fits or more: one for each of fill(frame, draws=20).")
    terms = read[0][0].index
    for number, (table, _) in enumerate(read, 1):
        if len(odd := terms.symmetric_difference(table.index, sort=False)):
            raise InputError(
                f"Fits 1 and {number} differ in the terms {listed(list(map(str, odd)))}. "
                "Fit the same model to every draw."
            )
    estimates, variances = np.transpose([table.loc[terms] for table, _ in read], (2, 0, 1))
    estimate, error, freedom, missing = rubin(estimates, variances, min(own for _, own in read))
    half_width = stdtrit(freedom, 0.975) * error
    figures = {
        "estimate": estimate,
        "std_error": error,
        "df": freedom,
        "ci_low": estimate - half_width,
        "ci_high": estimate + half_width,
        "p_value": 2 * stdtr(freedom, -abs(estimate / error)),
        "missing_information": missing,
    }
    return pd.DataFrame(figures, terms)


def rubin(
    estimates: Floats, variances: Floats, freedom: float
) -> tuple[Floats, Floats, Floats, Floats]:
    """The pooled estimate, its error, its degrees of freedom, and the share of information missing.

    Draws run along the first axis. `freedom` is a complete table's (Barnard and Rubin 1999).
    """
    m, within = len(estimates), variances.mean(axis=0)
    if m == 1:  # nothing was missing
        return estimates[0], np.sqrt(within), np.full(within.shape, freedom), 0 * within
    between = (1 + 1 / m) * estimates.var(axis=0, ddof=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = between / (within + between)
        observed = (1 - 2 / (freedom + 3)) * freedom * (1 - share)
        pooled_freedom = 1 / (share**2 / (m - 1) + 1 / observed)
    missing = share + (1 - share) * 2 / (pooled_freedom + 3)
    return estimates.mean(axis=0), np.sqrt(within + between), pooled_freedom, missing


def _read(fit: Any, number: int) -> tuple[pd.DataFrame, float]:
    """A fit's estimates and variances by term, and its degrees of freedom."""
    if hasattr(fit, "params") and hasattr(fit, "bse"):
        estimates, variances, freedom = fit.params, np.square(fit.bse), _freedom(fit)
        names = getattr(getattr(fit, "model", None), "exog_names", None) or ()
        if isinstance(estimates, np.ndarray) and estimates.shape == (len(names),):
            estimates = pd.Series(estimates, names)
    elif isinstance(fit, tuple | list) and len(fit) == 2:
        estimates, variances, freedom = fit[0], fit[1], np.inf
        variances = np.diagonal(variances) if np.ndim(variances) == 2 else variances
    else:
        raise InputError(
            f"Fit {number} is a {type(fit).__name__}. pool takes what statsmodels' .fit() returns, "
            "or a pair (estimates, covariance), for each draw."
        )
    if np.ndim(estimates) == 2:  # a column for each class
        estimates = pd.DataFrame(estimates).stack()
    table = pd.Series(estimates, dtype=float).to_frame("estimate")
    if len(table) != np.size(variances):
        raise InputError(f"Fit {number} has {len(table)} estimates, which its covariance does not.")
    return table.assign(variance=np.ravel(variances)), freedom


def _freedom(fit: Any) -> float:
    """Rows less terms. A Cox model counts its events, and cluster-robust errors their clusters."""
    if (events := getattr(getattr(fit, "model", None), "status", None)) is not None:
        return max(float(np.sum(events)) - len(fit.params), 1)
    return float(getattr(fit, "df_resid_inference", None) or getattr(fit, "df_resid", np.inf))
