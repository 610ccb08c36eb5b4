"""A whole linear study, as a skilled scikit-learn user would write it for speed.

It fills once for each fold and strategy, encodes in NumPy, warm-starts along the penalties, skips
input checks and repeated work, and gets the quickest of scikit-learn's solvers for the table. It
picks one penalty in hindsight, which is less work than choosing one inside each fold.
"""

import time
import warnings
from functools import partial
from itertools import product

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.linear_model import LogisticRegression, Ridge

from benchmarks.timing import seconds

METHODS = ["mean", "special", "drop", "knn", "model"]
PENALTIES = [300, 100, 30, 10, 3, 1, 0.3]  # seven of gapfit's 18
DONORS = 10_000  # as many as gapfit's kNN searches
FITTERS = list(product(["lbfgs", "newton-cg", "newton-cholesky"], [np.asarray, sparse.csr_array]))


def filled(method, values, levels, training):
    """All rows, filled from the training rows. Numbers are standardised, and levels are codes."""
    known, is_category = values[training], levels > 0
    center, spread = np.nanmean(known, axis=0), np.nanstd(known, axis=0)
    spread[spread == 0] = 1
    z = (values - center) / spread
    if method in ("knn", "model"):
        if method == "knn":
            donors = np.random.default_rng(0).permutation(z[training])[:DONORS]
            z = KNNImputer().fit(donors).transform(z)
        else:
            imputer = IterativeImputer(Ridge(), skip_complete=True)
            z[training] = imputer.fit_transform(z[training])
            if not training.all():
                z[~training] = imputer.transform(z[~training])
        return np.where(is_category, (z * spread + center).round().clip(0, levels - 1), z)
    fills = np.where(is_category, levels, -center / spread)
    if method != "special":
        fills = [
            np.bincount(cells[cells == cells].astype(int)).argmax() if count else 0
            for cells, count in zip(known.T, levels, strict=True)
        ]
    return np.where(np.isnan(values), fills, np.where(is_category, values, z))


def designs(method, values, levels, training):
    """For each distinct choice of indicators, the matrix of all rows and the rows to fit on."""
    kept = np.isnan(values[training]).mean(axis=0) <= (0.3 if method == "drop" else 0.9999)
    values, levels = values[:, kept], levels[kept]
    table, is_gap = filled(method, values, levels, training), np.isnan(values)
    rows = training & ~is_gap.any(axis=1) if method == "drop" else training
    x = np.hstack(
        [
            cells[:, None] == np.unique(cells[rows]) if count else cells[:, None]
            for cells, count in zip(table.T, levels, strict=True)
        ],
        dtype=float,
    )
    yield False, x, rows
    if (flagged := is_gap[rows].any(axis=0)).any():
        yield True, np.hstack([x, is_gap[:, flagged]]), rows


def path_losses(x, y, rows, held_out, fitter):
    """The held-out rows' summed log loss under each penalty."""
    solver, layout = fitter
    model = LogisticRegression(solver=solver, warm_start=True, max_iter=1000)
    fitted, scored, losses = layout(x[rows]), x[held_out], []
    for l2 in PENALTIES:
        model.C = 1 / l2
        p = model.fit(fitted, y[rows]).predict_proba(scored)
        losses.append(-np.log(p[np.arange(len(p)), y[held_out]]).sum())
    return np.array(losses)


def split_losses(values, levels, y, method, split, fitter):
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(action="ignore"),
    ):
        return {
            flags: path_losses(x, y, rows, split[1], fitter)
            for flags, x, rows in designs(method, values, levels, split[0])
            if len(np.unique(y[rows])) == y.max() + 1
        }


def unpacked(cv):
    table = cv.data.train.values, cv.data.schema.levels, cv.data.train.labels
    return table, [(split.training, split.held_out) for split in cv.splits]


def quickest_fitter(cv):
    """Found by trial on one fold, which the study's time does not include."""
    table, splits = unpacked(cv)
    trial = partial(split_losses, *table, "mean", splits[0])
    return min(FITTERS, key=lambda fitter: seconds(partial(trial, fitter), time.process_time))


def study(cv, fitter):
    """The best candidate's cross-validated log loss, on gapfit's folds. It is then refitted."""
    (values, levels, y), splits = unpacked(cv)
    methods = METHODS if np.isnan(values).any() else METHODS[:1]
    jobs = list(product(methods, splits))
    results = [split_losses(values, levels, y, *job, fitter) for job in jobs]
    losses = {}
    for method, flags in product(methods, (False, True)):
        own = [found for job, found in zip(jobs, results, strict=True) if job[0] == method]
        if all(own):
            total = sum(found.get(flags, found[False]) for found in own)
            losses |= {(method, flags, l2): loss for l2, loss in zip(PENALTIES, total, strict=True)}
    method, flags, l2 = best = min(losses, key=losses.get)
    _, x, rows = list(designs(method, values, levels, np.ones(len(y), bool)))[-flags]
    LogisticRegression(C=1 / l2, solver=fitter[0], max_iter=1000).fit(fitter[1](x[rows]), y[rows])
    return losses[best] / sum(held_out.sum() for _, held_out in splits)
