"""How sure the comparison is: paired tests over the folds, and the price of having chosen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from gapfit.metrics.scores import row_losses
from gapfit.metrics.uncertainty import ALPHA, holm
from gapfit.model.predictions import decide
from gapfit.study.ranking.baselines import PRIOR
from gapfit.study.records import Contrast, Standing
from gapfit.study.splits import CrossValidation
from gapfit.study.trial import Losses, Trial, held_out_losses
from gapfit.support.arrays import Floats

NEGLIGIBLE = 1e-4  # a difference in log loss that no user would act on, however sure it is
MARGIN = 0.01  # of the log loss: a strategy that is surely this close is equivalent
RESAMPLES = 1000


class Difference(NamedTuple):
    """Of one log loss over another."""

    value: float
    half_width: float  # half its 95% interval
    p_value: float


def paired(other: Losses, chosen: Losses, test_ratio: float) -> Difference:
    """Over the folds, with the variance of Nadeau and Bengio (2003)."""
    differences = other.by_split - chosen.by_split
    # Folds share training rows, so their losses vary less than those of new samples would.
    variance = differences.var(ddof=1) * (1 / len(differences) + test_ratio)
    return _student(other.log_loss - chosen.log_loss, variance, len(differences) - 1)


def paired_by_group(other: Losses, chosen: Losses) -> Difference:
    """Over the groups of rows: for a rival that hardly depends on its training rows."""
    rows, value = chosen.by_unit[0], other.log_loss - chosen.log_loss
    residuals = other.by_unit[1] - chosen.by_unit[1] - value * rows
    return _student(value, len(rows) * residuals.var(ddof=1) / rows.sum() ** 2, len(rows) - 1)


def _student(value: float, variance: float, freedom: int) -> Difference:
    error = float(np.sqrt(variance))
    p_value = 2 * stdtr(freedom, -abs(value) / max(error, 1e-12))
    return Difference(value, float(stdtrit(freedom, 1 - ALPHA / 2)) * error, float(p_value))


def is_equivalent(difference: Difference, loss: float) -> bool:
    """Whether the whole interval lies inside the margin (Schuirmann 1987)."""
    return abs(difference.value) + difference.half_width <= max(MARGIN * loss, NEGLIGIBLE)


def contrast_strategies(strategies: Sequence[Trial], test_ratio: float) -> list[Contrast]:
    """Each strategy against the first, which is the chosen one."""
    (_, chosen), *rivals = _distinct(strategies).items()
    adjusted = holm([paired(losses, chosen, test_ratio).p_value for _, losses in rivals])
    p_values = {key: p for (key, _), p in zip(rivals, adjusted, strict=True)}
    contrasts = []
    for trial in strategies:
        assert trial.losses
        p_value = p_values.get(trial.losses.by_split.tobytes(), 1.0)
        difference = paired(trial.losses, chosen, test_ratio)
        contrast = _contrast(trial.candidate.strategy, trial.losses, difference, p_value)
        contrasts.append(replace(contrast, candidate=trial.candidate))
    return [replace(contrasts[0], standing="chosen"), *contrasts[1:]]


def contrast_baseline(
    name: str, losses: Losses, strategies: Sequence[Trial], cv: CrossValidation
) -> Contrast:
    """A baseline against the chosen strategy, allowing for that being the best of several."""
    if name != PRIOR and (first := cv.for_baselines) is not cv:
        trial = strategies[0]
        assert trial.losses and trial.fit.out_of_fold is not None
        log_p, cutoff = trial.fit.out_of_fold[:1, first.is_scored], trial.settings.evaluate.cutoff
        found = paired_by_group(losses, held_out_losses(first, log_p, cutoff))
        # Its loss on all rows is best estimated from the difference on these.
        losses = replace(losses, log_loss=trial.losses.log_loss + found.value)
        return _contrast(name, losses, found, found.p_value)
    differences = [
        paired_by_group(losses, own)
        if name == PRIOR and not cv.is_forward
        else paired(losses, own, cv.test_ratio)
        for own in _distinct(strategies).values()
    ]
    p_value = holm([difference.p_value for difference in differences])[0]
    return _contrast(name, losses, differences[0], p_value)


def expected_scores(contenders: Sequence[Losses], own: Floats, seed: int) -> pd.DataFrame:
    """The log loss and error rate to expect of the winner, `contenders[0]`, on new rows.

    Each resample of the groups picks its own winner, who is scored on the groups left out
    (Tsamardinos et al. 2018). `own` is the chosen candidate's uncorrected pair of scores.
    """
    rows = contenders[0].by_unit[0]
    sums = np.array([losses.by_unit[1:] for losses in contenders])
    random = np.random.default_rng([seed, 2])
    draws = random.integers(len(rows), size=(RESAMPLES, len(rows)))
    counts = np.array([np.bincount(draw, minlength=len(rows)) for draw in draws], float)
    counts = counts[(counts == 0).any(axis=1)]
    winners = (counts @ sums[:, 0].T).round(9).argmin(axis=1)
    left_out = (counts == 0) / ((counts == 0) @ rows)[:, None]
    resampled = np.einsum("bsu,bu->bs", sums[winners], left_out)
    # The overall winner's mean over the same resamples is known to be its plain score. Taking
    # the difference removes most of the resampling noise.
    resampled += own - (left_out @ sums[0].T).mean(axis=0)
    # A simpler candidate may have been chosen, and is not credited with the winner's loss.
    resampled[:, 0] += max(own[0] - resampled[:, 0].mean(), 0)
    value = resampled.mean(axis=0)
    low, high = np.quantile(resampled, [ALPHA / 2, 1 - ALPHA / 2], axis=0)
    # Resampling cannot show errors that never happened. The rule of three allows for them.
    high[1] = max(high[1], min(3 / rows.sum(), 1))
    figures = {"value": value, "low": low, "high": high}
    return pd.DataFrame(
        {"score": ["log_loss", "error_rate"]}
        | {name: np.maximum(figure, 0).round(6) for name, figure in figures.items()}
    )


def for_next_period(expected: pd.DataFrame, cv: CrossValidation, trial: Trial) -> pd.DataFrame:
    """Widened to a prediction interval: periods differ by more than the luck of their rows."""
    assert trial.fit.out_of_fold is not None
    log_p, table, periods = trial.fit.out_of_fold[0], cv.scored, cv.n_folds
    is_wrong = (
        decide(log_p, cv.data.schema.positive, trial.settings.evaluate.cutoff) != table.labels
    )
    weights = np.ones(len(log_p)) if table.weights is None else table.weights
    by_period = np.array(
        [np.bincount(cv.folds[0], weights * v) for v in (row_losses(log_p, table.labels), is_wrong)]
    ) / np.bincount(cv.folds[0], weights)
    spread = by_period.std(axis=1, ddof=1) * np.sqrt(1 + 1 / periods)
    half_width = stdtrit(periods - 1, 1 - ALPHA / 2) * spread
    return expected.assign(
        low=np.minimum(expected["low"], expected["value"] - half_width).clip(0),
        high=np.minimum(np.maximum(expected["high"], expected["value"] + half_width), [np.inf, 1]),
    ).round(6)


def _distinct(strategies: Sequence[Trial]) -> dict[bytes, Losses]:
    return {t.losses.by_split.tobytes(): t.losses for t in strategies if t.losses}


def _contrast(name: str, other: Losses, difference: Difference, p_value: float) -> Contrast:
    value, half_width, _ = difference
    standing: Standing = "tied"
    if is_equivalent(difference, min(other.log_loss, other.log_loss - value)):
        standing = "equivalent"
    elif p_value < ALPHA:
        standing = "worse" if value > 0 else "better"
    low, high = value - half_width, value + half_width
    return Contrast(name, other.log_loss, value, low, high, float(p_value), standing)
