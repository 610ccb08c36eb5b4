"""One candidate's weights and predictions, as tables."""

import numpy as np
import pandas as pd

from gapfit.model import tables
from gapfit.model.predictions import class_names, output_names, prediction_table
from gapfit.study.fitting.records import Fit
from gapfit.study.splits import CrossValidation
from gapfit.study.trial import Trial
from gapfit.support.arrays import Floats
from gapfit.tables.table import Schema, Table

MOST_PATHS = 50


def coefficients(schema: Schema, fit: Fit) -> pd.DataFrame:
    assert fit.design and fit.theta is not None
    return tables.coefficients(fit.own_schema(schema), fit.design, fit.theta)


def theta_path(schema: Schema, fit: Fit) -> pd.DataFrame:
    """θ by epoch, with a column a term."""
    assert fit.history and fit.design
    epochs, thetas, classes = fit.history.epochs, fit.history.thetas, output_names(schema)
    shown = np.arange(thetas.shape[2])
    if fit.candidate.form != "linear":  # its many small weights mean little one by one
        sizes = abs(thetas[-1, :, 1:]).max(axis=0) * fit.design.spread
        shown = np.append(0, 1 + np.sort(np.argsort(-sizes, kind="stable")[:MOST_PATHS]))
    names = np.array([tables.INTERCEPT, *fit.names(schema)])[shown]
    path = pd.DataFrame(thetas[:, :, shown].reshape(-1, len(shown)), columns=names)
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
    frame = prediction_table(schema, log_p, trial.settings.evaluate.cutoff).round(7)
    frame.insert(0, "row", table.rows)
    frame.insert(1, "actual", class_names(schema, table.labels))
    return frame
