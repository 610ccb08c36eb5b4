"""Hide further cells, to see whether the choice of strategy would survive more gaps."""

import numpy as np

from gapfit.study.settings import AmputeSettings
from gapfit.support.arrays import Floats, Ints
from gapfit.support.errors import InputError

STRENGTH = 4.0  # log odds of being hidden, from the lowest value to the highest


def choose_cells(values: Floats, settings: AmputeSettings, seed: int) -> Ints:
    """The flat positions to hide. With one seed, a larger share hides a superset.

    mcar: any observed cell is as likely as any other.
    mar:  a cell is likelier the higher its row stands in one column that is never hidden.
    mnar: a cell is likelier the higher its own value.
    """
    if not settings.share:
        return np.empty(0, np.int64)
    is_observed = ~np.isnan(values)
    count = round(settings.share * int(is_observed.sum()))
    log_odds = np.random.default_rng([seed, 1]).logistic(size=values.shape)
    if settings.mechanism == "mar":
        anchor = anchor_column(values)
        log_odds += STRENGTH * _standing(values[:, anchor])[:, None]
        is_observed[:, anchor] = False
    elif settings.mechanism == "mnar":
        log_odds += STRENGTH * np.column_stack([_standing(column) for column in values.T])
    open_cells = np.flatnonzero(is_observed)
    if count > len(open_cells):
        raise InputError(
            f"ampute.share={settings.share} is too much for mar, which leaves one of this table's "
            f"{values.shape[1]} columns whole. Lower it."
        )
    return np.sort(open_cells[np.argsort(-log_odds.reshape(-1)[open_cells], kind="stable")[:count]])


def anchor_column(values: Floats) -> int:
    """The column that tells the most rows apart: well filled, and rich in values."""

    def pairs_told_apart(column: Floats) -> float:
        counts = np.unique(column[column == column], return_counts=True)[1].astype(float)
        return float(counts.sum() ** 2 - (counts**2).sum())

    return int(np.argmax([pairs_told_apart(column) for column in values.T]))


def _standing(column: Floats) -> Floats:
    """Each value's rank from 0 to 1; the middle for a gap."""
    ranked = np.sort(column[column == column])
    ranks = np.searchsorted(ranked, column) + np.searchsorted(ranked, column, "right")
    return np.where(column == column, ranks / max(2 * len(ranked), 1), 0.5)
