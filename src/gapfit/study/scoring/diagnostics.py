"""The tables behind the figures of one candidate."""

import numpy as np
import pandas as pd

from gapfit.model.model import class_names, prediction_table
from gapfit.study.records import CrossValidation, Fit, Trial
from gapfit.study.scoring.metrics import all_scores, decide, interval
from gapfit.support.arrays import Floats
from gapfit.tables.table import Schema, Table

INTERCEPT = "(intercept)"
ROC_POINTS = 200
CALIBRATION_BINS = 10


def output_names(schema: Schema) -> list[str]:
    """The classes that θ has a row for: the positive one of two, or else all."""
    return [schema.classes[schema.positive]] if len(schema.classes) == 2 else list(schema.classes)


def coefficients(schema: Schema, fit: Fit) -> pd.DataFrame:
    """θ in the user's units, and as `effect`: per spread of a number, or per level or flag."""
    assert fit.history and fit.encoding
    theta, terms = fit.history.thetas[-1], [INTERCEPT, *fit.encoding.names]
    table = {"term": terms * len(theta), "class": np.repeat(output_names(schema), len(terms))}
    table["theta"] = theta.ravel()
    if len(theta) > 1:
        table["theta_against_last_class"] = (theta - theta[-1]).ravel()
    table["effect"] = (theta * [np.nan, *fit.encoding.spread]).ravel()
    return pd.DataFrame(table)


def theta_path(schema: Schema, fit: Fit) -> pd.DataFrame:
    """θ by epoch, with a column a term."""
    assert fit.history and fit.encoding
    epochs, thetas, classes = fit.history.epochs, fit.history.thetas, output_names(schema)
    path = pd.DataFrame(
        thetas.reshape(-1, thetas.shape[2]), columns=[INTERCEPT, *fit.encoding.names]
    )
    path.insert(0, "class", classes * len(epochs), allow_duplicates=True)
    path.insert(0, "epoch", epochs.repeat(len(classes)), allow_duplicates=True)
    return path


def out_of_fold(cv: CrossValidation, trial: Trial) -> pd.DataFrame:
    assert trial.fit.out_of_fold is not None
    parts = []
    for repeat, log_p in enumerate(trial.fit.out_of_fold):
        part = predictions(cv.data.schema, cv.data.train, log_p, trial)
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
    schema, labels = cv.data.schema, np.tile(cv.data.train.labels, len(cv.folds))
    rocs, calibrations = [], []
    for name in output_names(schema):
        k = schema.classes.index(name)
        log_p = trial.fit.out_of_fold[:, :, k].ravel()
        order = np.argsort(-log_p, kind="stable")
        p, is_case = np.exp(log_p[order]), labels[order] == k
        # A corner after each distinct probability, thinned evenly along the curve.
        ends = np.flatnonzero(np.append(np.diff(log_p[order]), 1))
        rates = np.array(
            [np.cumsum(~is_case) / (~is_case).sum(), np.cumsum(is_case) / is_case.sum()]
        )
        rates = rates[:, ends]
        kept = np.unique((rates.sum(axis=0) * ROC_POINTS / 2).astype(int), return_index=True)[1]
        wrong, right = np.insert(rates[:, kept], 0, 0, axis=1)
        rocs.append({"class": name, "false_positive_rate": wrong, "true_positive_rate": right})
        # Equal widths would leave a rare class one full bin; equal counts, nothing above its rate.
        depth = (p[-1] - p) / (p[-1] - p[0] or -1) + np.linspace(1, 0, len(p))
        bins = np.minimum(depth * CALIBRATION_BINS / 2, CALIBRATION_BINS - 1).astype(int)
        rows = np.bincount(bins)
        predicted, observed = (
            np.bincount(bins, v)[rows > 0] / rows[rows > 0] for v in (p, is_case)
        )
        sizes = np.ceil(rows[rows > 0] / len(cv.folds)).astype(int)
        calibrations.append(
            {"class": name, "predicted": predicted, "observed": observed, "rows": sizes}
        )
    roc, calibration = (
        pd.concat(map(pd.DataFrame, parts), ignore_index=True).round(6)
        for parts in (rocs, calibrations)
    )
    return roc, calibration
