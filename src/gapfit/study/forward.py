"""Splits that train on the past and hold out what follows, and the check that calls for them."""

import numpy as np

from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.kernels import column_moments
from gapfit.support.threads import one_blas_thread
from gapfit.tables.table import Schema, Table

FIRST_TRAINING = 1 / 3  # of the rows: a model of fewer would say little about the final one
PROBE_ROWS, PROBE_FOLDS, PROBE_PENALTY = 3000, 5, 10.0
PERIODS = 12
SHUFFLES = 10
CLEARLY = 3.5  # standard deviations of the shuffled losses
MATTERS = 0.02  # of the loss


def forward_splits(table: Table, times: Floats, folds: int) -> list[tuple[Mask, Mask]]:
    """Training and held-out rows, period by period (Bergmeir and Benítez 2012).

    Rows of one moment stay together. A class that appears late lends its first row to the past,
    since no model can be fitted without it.
    """
    periods = _periods(times, np.linspace(FIRST_TRAINING, 1, folds + 1)[:-1])
    for late in np.setdiff1d(table.labels, table.labels[periods == 0]):
        first = np.where(table.labels == late, times, np.inf).argmin()
        periods[table.groups == table.groups[first]] = 0
    halves = np.unique(table.groups, return_inverse=True)[1] % 2
    splits = []
    for period in range(1, folds + 1):
        past, held_out = periods < period, periods == period
        # Where most patients return, holding all of them out would leave none to learn from.
        if 2 * np.isin(table.groups[past], table.groups[held_out]).sum() > past.sum():
            held_out &= halves == period % 2
        training = past & ~np.isin(table.groups, table.groups[held_out])
        if held_out.any() and np.isin(table.labels, table.labels[training]).all():
            splits.append((training, held_out))
    return splits


@one_blas_thread()
def drifts(schema: Schema, table: Table, seed: int) -> bool:
    """Whether a quick model does clearly worse on forward splits than with the times shuffled.

    It is told each row's period. That helps only under shuffling, and only if the classes drift, so
    it stands for any column from which a more flexible model could read the date. It is
    scikit-learn's, so that the splits depend on no strategy or solver that they are to judge.
    """
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import OneHotEncoder

    random = np.random.default_rng([seed, 4])
    table = table.take(np.sort(random.permutation(len(table.labels))[:PROBE_ROWS]))
    assert table.times is not None
    period = _periods(table.times, np.arange(1, PERIODS) / PERIODS)
    _, center, spread = column_moments(table.values)
    numbers = np.nan_to_num((table.values - center) / spread)[:, schema.levels == 0]
    categories = np.column_stack([table.values[:, schema.levels > 0], period])
    x = np.hstack([numbers, OneHotEncoder(sparse_output=False).fit_transform(categories)])
    labels = np.unique(table.labels, return_inverse=True)[1]

    def row_losses(times: Floats) -> Floats:
        losses = np.full(len(x), np.nan)
        for training, held_out in forward_splits(table, times, PROBE_FOLDS):
            probe = LogisticRegression(C=1 / PROBE_PENALTY, solver="newton-cg", tol=1e-3)
            log_p = probe.fit(x[training], labels[training]).predict_log_proba(x[held_out])
            losses[held_out] = -log_p[np.arange(len(log_p)), labels[held_out]]
        return losses

    shuffles = [random.permutation(table.times) for _ in range(SHUFFLES)]
    losses = np.ma.masked_invalid([row_losses(times) for times in (table.times, *shuffles)])
    # Each order scores other rows, so a row counts against its own usual loss.
    usual = losses[1:].mean(axis=0)
    forward, *shuffled = (losses - usual).mean(axis=1).filled(0)
    return bool(forward > max(CLEARLY * np.std(shuffled, ddof=1), MATTERS * usual.mean()))


def _periods(times: Floats, shares: Floats) -> Ints:
    """Each row's period, from 0, if new ones begin at these shares of the rows."""
    starts = np.sort(times)[(shares * len(times)).astype(int)]
    return np.searchsorted(starts, times, "right")
