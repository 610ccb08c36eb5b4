"""From the estimates of several imputed tables to one interval and one p-value a term."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from gapfit.inference.profile import Profile
from gapfit.inference.rubin import rubin
from gapfit.inference.unpenalised import Coefficients
from gapfit.support.arrays import Floats

FIGURES = ["odds_ratio", "ci_low", "ci_high", "p_value", "missing_information"]

Fits = list[tuple[Floats, Profile]]  # each table's coefficients, and their profiles


def pooled_ratios(estimates: list[Coefficients], complete_freedom: float) -> pd.DataFrame:
    """`FIGURES`, with a row for each class and term. A row without an interval is all NaN."""
    coefficient, error, freedom, missing = rubin(
        np.array([each.coefficients for each in estimates]),
        np.array([each.variances for each in estimates]),
        complete_freedom,
    )
    t = stdtrit(freedom, 0.975)
    if fits := [(each.coefficients, each.profile) for each in estimates if each.profile]:
        low, high = _limit(fits, -t), _limit(fits, t)
        z = _combined([profile.z_of_zero for _, profile in fits])
    else:
        low, high, z = coefficient - t * error, coefficient + t * error, coefficient / error
    with np.errstate(over="ignore"):
        figures = *np.exp([coefficient, low, high]), 2 * stdtr(freedom, -abs(z)), missing
    table = pd.DataFrame(np.reshape(figures, (len(FIGURES), -1)).T, columns=FIGURES)
    return table.where(np.isfinite(table["ci_high"]) & (table["ci_low"] > 0), axis=0)


def _combined(zs: list[Floats]) -> Floats:
    """The z of the tables' mean tail area (Heinze, Ploner and Beyea 2013)."""
    below, above = ndtr(zs).mean(axis=0), ndtr(np.negative(zs)).mean(axis=0)
    z: Floats = np.where(below < above, ndtri(below), -ndtri(above))  # a small tail is more exact
    return z


def _limit(fits: Fits, z: Floats) -> Floats:
    """The coefficient at which the combined profiles reach `z`, by bisection."""
    own_limits = [center + profile.distance(z) for center, profile in fits]
    low, high = np.min(own_limits, axis=0), np.max(own_limits, axis=0)
    for _ in range(45):
        middle: Floats = (low + high) / 2
        is_short = _combined([profile.z(middle - center) for center, profile in fits]) < z
        low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
    return middle
