"""How predictions did on labelled rows: out of fold, on a test table, or in a validation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gapfit.metrics import calibration, thresholds
from gapfit.metrics.scores import log_odds_of, main_scores, predictive_values
from gapfit.metrics.uncertainty import DECIMALS, Estimate, Sampling, Score, average, mean
from gapfit.model.predictions import decide
from gapfit.support.arrays import Floats, Ints
from gapfit.tables.table import Schema, Table


@dataclass(frozen=True)
class Performance:
    """Counts are means over the repeats, and weights in them are scaled to a mean of 1."""

    schema: Schema
    threshold: float
    focus: int  # the class of the rate scores: the positive one or, of many, the one furthest off
    estimates: dict[str, Estimate]
    rates: pd.DataFrame  # class, rows, observed, expected, z
    confusion: pd.DataFrame  # actual, predicted, rows
    roc: pd.DataFrame  # class, false_positive_rate, true_positive_rate, precision
    calibration: pd.DataFrame  # class, predicted, observed, low, high, rows
    thresholds: pd.DataFrame | None  # of two classes; see `thresholds.by_threshold`

    def __getitem__(self, score: str) -> Estimate:
        return self.estimates[score]

    @property
    def counts(self) -> Ints:
        """The rows of each class."""
        return self.rates["rows"].to_numpy()

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    @property
    def scores(self) -> pd.DataFrame:
        rows = [(name, *estimate[:3]) for name, estimate in self.estimates.items()]
        return pd.DataFrame(rows, columns=["score", "value", "low", "high"]).round(DECIMALS)

    @property
    def at_threshold(self) -> "pd.Series[float]":
        """Of two classes: the row of `thresholds` that the model uses."""
        assert self.thresholds is not None
        return self.thresholds.iloc[abs(self.thresholds["threshold"] - self.threshold).argmin()]


def performance(schema: Schema, table: Table, log_p: Floats, threshold: float) -> Performance:
    """`log_p` is (rows, classes), or a stack of such with one for each repeat."""
    stack = log_p.reshape(-1, *log_p.shape[-2:])
    repeats, sampling = len(stack), Sampling.of(table)
    rates = class_rates(schema, table.labels, np.exp(stack).mean(axis=0), sampling)
    is_pair = len(schema.classes) == 2
    focus = schema.positive if is_pair else int(rates["z"].abs().argmax())

    # Curves pool the repeats, in which a row is related to itself.
    pooled = Sampling(np.tile(sampling.groups, repeats), np.tile(sampling.weights, repeats))
    log_p, labels = stack.reshape(-1, stack.shape[2]), np.tile(table.labels, repeats)
    p, rocs, calibrations, by_threshold = np.exp(log_p), {}, {}, None
    for k in [schema.positive] if is_pair else range(len(schema.classes)):
        name, log_odds, is_case = schema.classes[k], log_odds_of(log_p, p, k), labels == k
        rocs[name] = thresholds.roc(log_odds, is_case, pooled.weights)
        calibrations[name] = thresholds.calibration(log_odds, is_case, pooled, repeats)
        if is_pair:
            by_threshold = thresholds.by_threshold(
                log_odds, is_case, pooled.weights, repeats, threshold
            )
    predicted = decide(log_p, schema.positive, threshold)
    return Performance(
        schema,
        threshold,
        focus,
        estimates(stack, table.labels, sampling, focus, threshold),
        rates,
        _confusion(schema, labels, predicted, pooled.weights / repeats),
        _by_class(rocs),
        _by_class(calibrations),
        None if by_threshold is None else by_threshold.round(DECIMALS),
    )


def estimates(
    stack: Floats, labels: Ints, sampling: Sampling, focus: int, threshold: float
) -> dict[str, Estimate]:
    """Every score with its interval, as the mean over the repeats in `stack`."""
    weights, is_case = sampling.weights, labels == focus

    def scores(log_p: Floats) -> dict[str, Score]:
        p = np.exp(log_p)
        return {
            **main_scores(log_p, labels, weights, focus, threshold),
            **predictive_values(log_p, labels, weights, focus, threshold),
            "observed_rate": mean(is_case, weights),
            "expected_rate": mean(p[:, focus], weights)._replace(is_rate=True),
            "positive_rate": mean(decide(log_p, focus, threshold) == focus, weights),
            "calibration_intercept": calibration.intercept(
                log_odds_of(log_p, p, focus), is_case, weights
            ),
        }

    repeats = [scores(log_p) for log_p in stack]
    found = {name: sampling.estimate(average([s[name] for s in repeats])) for name in repeats[0]}
    for loss in "log_loss", "brier":
        found[loss] = found[loss]._replace(low=max(found[loss].low, 0))
    return found


def class_rates(schema: Schema, labels: Ints, p: Floats, sampling: Sampling) -> pd.DataFrame:
    """Each class's share, the share that `p` expects, and how many standard errors lie between."""
    count = len(schema.classes)
    return pd.DataFrame(
        {
            "class": schema.classes,
            "rows": np.bincount(labels, minlength=count),
            "observed": np.bincount(labels, sampling.weights, count) / len(labels),
            "expected": sampling.weights @ p / len(labels),
            "z": [calibration.excess(p[:, k], labels == k, sampling) for k in range(count)],
        }
    ).round(DECIMALS)


def _confusion(schema: Schema, labels: Ints, predicted: Ints, weights: Floats) -> pd.DataFrame:
    count = len(schema.classes)
    cells = np.bincount(labels * count + predicted, weights, count**2).reshape(count, count)
    # Running totals are rounded, from the positive class on, so that a class keeps its size.
    order = np.roll(np.arange(count), -schema.positive)
    cells[:, order] = np.diff(cells[:, order].cumsum(axis=1).round(6).round(), prepend=0)
    return pd.DataFrame(
        {
            "actual": np.repeat(schema.classes, count),
            "predicted": np.tile(schema.classes, count),
            "rows": cells.ravel().astype(int),
        }
    )


def _by_class(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    whole = pd.concat(tables, names=["class"]).reset_index("class")
    return whole.reset_index(drop=True).round(DECIMALS)
