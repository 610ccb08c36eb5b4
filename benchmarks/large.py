"""A default study of a long table, beside five-fold cross-validation of gradient boosting."""

import time

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score

from benchmarks.timing import row, seconds
from gapfit import compare

HELD_OUT = 100_000
SHAPES = {
    "300,000 × 30, bent": {"rows": 300_000},
    "300,000 × 30, straight": {"rows": 300_000, "bend": 0},
    "200,000 × 16, four classes": {"rows": 200_000, "numbers": 10, "classes": 4},
}


def simulated(rows, numbers=24, categories=6, classes=2, bend=1):
    """Correlated columns with 15% gaps. The class follows lines, curves and one pair."""
    random, width = np.random.default_rng(rows), numbers + categories
    rows += HELD_OUT
    x = random.normal(size=(rows, 4)) @ random.normal(size=(4, width)) / 3
    x += random.normal(size=(rows, width))
    shapes = np.column_stack([np.sin(2 * x[:, 0]), abs(x[:, 1]), x[:, 2] * x[:, 3] / 2])
    log_odds = x @ random.normal(size=(width, classes)) / 5
    log_odds += bend * shapes @ random.normal(size=(3, classes)) / 2
    y = (softmax(log_odds, axis=1).cumsum(axis=1) < random.random((rows, 1))).sum(axis=1)
    x[random.random(x.shape) < 0.15] = np.nan
    frame = pd.DataFrame(x.round(4)).add_prefix("x")
    for name in frame.columns[numbers:]:
        frame[name] = pd.cut(frame[name], [-99, -1, -0.3, 0.3, 1, 99], labels=list("abcde"))
    return frame.assign(y=y)[HELD_OUT:], frame[:HELD_OUT], y[:HELD_OUT]


def large(shapes=SHAPES):
    for name in shapes:
        frame, new, actual = simulated(**SHAPES[name])
        compare(frame[:500], "y")  # so that nothing is imported or compiled under the clock
        began = time.perf_counter()
        study = compare(frame, "y")
        ours = time.perf_counter() - began
        x, y, boosting = frame.drop(columns="y"), frame["y"], HistGradientBoostingClassifier()
        theirs = seconds(lambda: cross_val_score(boosting, x, y, scoring="neg_log_loss"))  # noqa: B023
        loss = log_loss(actual, study.model.predict_proba(new))
        note = f"{study.choice.trial.candidate.strategy}; held-out log loss {loss:.5f}"
        row(f"`compare`, {name}", "five-fold boosting", ours, theirs, note)
