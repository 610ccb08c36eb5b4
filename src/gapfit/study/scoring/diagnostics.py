"""The tables behind the figures of one candidate."""

from typing import Any

import numpy as np
import pandas as pd

from gapfit.model.predictions import class_names, decide, prediction_table
from gapfit.study.fitting.records import Fit
from gapfit.study.scoring.metrics import all_scores, interval
from gapfit.study.scoring.score import Trial
from gapfit.study.splits import CrossValidation
from gapfit.support.arrays import Floats, Mask
from gapfit.tables.table import Schema, Table

INTERCEPT = "(intercept)"
ROC_POINTS = 200
CALIBRATION_BINS = 10


def output_names(schema: Schema) -> list[str]:
    """The classes that θ has a row for: the positive one of two, or else all."""
    return [schema.classes[schema.positive]] if len(schema.classes) == 2 else list(schema.classes)


def coefficients(schema: Schema, fit: Fit) -> pd.DataFrame:
    """θ in the user's units, and as `effect`: per spread of a number, or per level or flag."""
    assert fit.history and fit.design
    theta, terms = fit.history.thetas[-1], [INTERCEPT, *fit.design.names(schema)]
    table = {"term": terms * len(theta), "class": np.repeat(output_names(schema), len(terms))}
    table["theta"] = theta.ravel()
    if len(theta) > 1:
        table["theta_against_last_class"] = (theta - theta[-1]).ravel()
    table["effect"] = (theta * [np.nan, *fit.design.spread]).ravel()
    return pd.DataFrame(table)


def theta_path(schema: Schema, fit: Fit) -> pd.DataFrame:
    """θ by epoch, with a column a term."""
    assert fit.history and fit.design
    epochs, thetas, classes = fit.history.epochs, fit.history.thetas, output_names(schema)
    path = pd.DataFrame(
        thetas.reshape(-1, thetas.shape[2]), columns=[INTERCEPT, *fit.design.names(schema)]
    )
    path.insert(0, "class", classes * len(epochs), allow_duplicates=True)
    path.insert(0, "epoch", epochs.repeat(len(classes)), allow_duplicates=True)
    return path


def out_of_fold(cv: CrossValidation, trial: Trial) -> pd.DataFrame:
    assert trial.fit.out_of_fold is not None
    parts = []
    for repeat, log_p in enumerate(trial.fit.out_of_fold):
        part = predictions(cv.data.schema, cv.scored, log_p, trial)
        part.insert(1, "repeat", repeat + 1)
        part.insert(2, "fold", cv.folds[repeat] + 1)
        parts.append(part)
    return pd.concat(parts, ignore_index=True)


def predictions(schema: Schema, table: Table, log_p: Floats, trial: Trial) -> pd.DataFrame:
    frame = prediction_table(schema, log_p, trial.settings.evaluate.threshold).round(7)
    frame.insert(0, "row", table.rows)
    frame.insert(1, "actual", class_names(schema, table.labels))
    return frame


def scores_with_intervals(
    schema: Schema, table: Table, log_p: Floats, trial: Trial
) -> pd.DataFrame:
    scores = all_scores(log_p, table.labels, schema.positive, trial.settings.evaluate.threshold)
    rows = [(name, score.value, *interval(name, score)) for name, score in scores.items()]
    return pd.DataFrame(rows, columns=["score", "value", "low", "high"]).round(6)


def confusion(schema: Schema, table: Table, log_p: Floats, trial: Trial) -> pd.DataFrame:
    predicted, n = (
        decide(log_p, schema.positive, trial.settings.evaluate.threshold),
        len(schema.classes),
    )
    return pd.DataFrame(
        {
            "actual": np.repeat(schema.classes, n),
            "predicted": np.tile(schema.classes, n),
            "rows": np.bincount(table.labels * n + predicted, minlength=n * n),
        }
    )


def curves(cv: CrossValidation, trial: Trial) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ROC and calibration curves of the held-out predictions, all repeats pooled."""
    assert trial.fit.out_of_fold is not None
    schema, labels = cv.data.schema, np.tile(cv.scored.labels, cv.n_repeats)
    rocs, calibrations = [], []
    for name in output_names(schema):
        k = schema.classes.index(name)
        log_p = trial.fit.out_of_fold[:, :, k].ravel()
        order = np.argsort(-log_p, kind="stable")
        log_p, is_case = log_p[order], labels[order] == k
        rocs.append(pd.DataFrame({"class": name, **_roc(log_p, is_case)}))
        bins = _calibration(np.exp(log_p), is_case, cv.n_repeats)
        calibrations.append(pd.DataFrame({"class": name, **bins}))
    roc, calibration = (pd.concat(parts, ignore_index=True) for parts in (rocs, calibrations))
    return roc.round(6), calibration.round(6)


def _roc(falling_scores: Floats, is_case: Mask) -> dict[str, Floats]:
    """A corner after each distinct score, thinned evenly along the curve."""
    corners = np.flatnonzero(np.append(np.diff(falling_scores), 1))
    false, true = (np.cumsum(rows)[corners] / rows.sum() for rows in (~is_case, is_case))
    kept = np.unique(((false + true) * ROC_POINTS / 2).astype(int), return_index=True)[1]
    return {
        "false_positive_rate": np.append(0, false[kept]),
        "true_positive_rate": np.append(0, true[kept]),
    }


def _calibration(falling_p: Floats, is_case: Mask, repeats: int) -> dict[str, Any]:
    # Bins of equal width would put a rare class's rows into one, and bins of equal count would
    # show nothing above its rate. So a row is placed halfway between its value and its rank.
    by_value = (falling_p - falling_p[-1]) / (np.ptp(falling_p) or 1)
    by_rank = np.linspace(1, 0, len(falling_p))
    places = np.minimum((by_value + by_rank) * CALIBRATION_BINS / 2, CALIBRATION_BINS - 1)
    _, bins, rows = np.unique(places.astype(int), return_inverse=True, return_counts=True)
    return {
        "predicted": np.bincount(bins, falling_p) / rows,
        "observed": np.bincount(bins, is_case) / rows,
        "rows": np.ceil(rows / repeats).astype(int),
    }
