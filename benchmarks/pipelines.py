"""gapfit's five strategies as a scikit-learn user would assemble them."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import ColumnTransformer
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


class Candidate(ClassifierMixin, BaseEstimator):
    """Takes numbers and level codes. A Pipeline cannot drop rows, so this wraps the steps."""

    def __init__(self, is_category=None, method="mean", indicator=False, l2=1.0, solver="lbfgs"):
        self.is_category = is_category
        self.method = method
        self.indicator = indicator
        self.l2 = l2
        self.solver = solver

    def fit(self, x, y):
        self.kept_ = np.isnan(x).mean(axis=0) <= (0.3 if self.method == "drop" else 1)
        x, self.levels_ = x[:, self.kept_], self.is_category[self.kept_]
        if self.method == "drop":
            x, y = x[rows := ~np.isnan(x).any(axis=1)], y[rows]
        self.flagged_ = np.isnan(x).any(axis=0) & self.indicator
        self.scaler_ = StandardScaler().fit(x) if self.method in ("knn", "model") else None
        self.imputer_ = {
            "special": SimpleImputer(strategy="constant", fill_value=0),
            "knn": KNNImputer(),
            "model": IterativeImputer(Ridge(), skip_complete=True),
        }.get(self.method, SimpleImputer())
        encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        steps = [("levels", encoder, np.flatnonzero(self.levels_))]
        self.model_ = make_pipeline(
            ColumnTransformer(steps, remainder=StandardScaler()),
            LogisticRegression(C=1 / self.l2, solver=self.solver, max_iter=1000),
        ).fit(self._filled(x, self.imputer_.fit_transform), y)
        self.classes_ = self.model_.classes_
        return self

    def predict_proba(self, x):
        return self.model_.predict_proba(self._filled(x[:, self.kept_], self.imputer_.transform))

    def predict(self, x):
        return self.classes_[self.predict_proba(x).argmax(axis=1)]

    def _filled(self, x, fill):
        scaler = self.scaler_
        filled = scaler.inverse_transform(fill(scaler.transform(x))) if scaler else fill(x)
        filled[:, self.levels_] = filled[:, self.levels_].round()
        return np.hstack([filled, np.isnan(x[:, self.flagged_])])


def same_folds(cv):
    held_out = (split.held_out for split in cv.splits)
    return [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held_out]


def coded(data):
    """The table with its levels counted from 1, so that the special value 0 is a level too."""
    is_category = data.schema.levels > 0
    return data.train.values + is_category, data.train.labels, is_category
