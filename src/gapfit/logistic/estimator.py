"""The solvers behind scikit-learn's interface."""

import warnings
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, assert_all_finite, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from gapfit.logistic.fit import fit_optimum, unscaled
from gapfit.logistic.objective import log_probabilities
from gapfit.logistic.settings import TrainSettings
from gapfit.logistic.solve import solve
from gapfit.logistic.steps import Options
from gapfit.support.arrays import Floats
from gapfit.support.errors import InputError
from gapfit.support.kernels import column_moments
from gapfit.support.keys import parse
from gapfit.support.threads import one_blas_thread

ACCEPTED = {"accept_sparse": "csr", "dtype": np.float64, "ensure_all_finite": False}
MOST_SPARSE_CELLS = 250_000_000  # 2 GB, once the zeros are written out


class LogisticRegression(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Logistic regression for two or more classes, which says whether it reached the optimum.

    Parameters
    ----------
    solver : "newton", "sag", "bgd" or "sgd"
    l2 : the penalty λ (scikit-learn's 1/C), or "auto" to choose it by leave-one-out
    learning_rate : the step of "sgd" and "bgd", or "auto", which cannot diverge
    max_epochs : the most passes over the rows
    tol : the gap to the optimum that counts as converged, or "auto" for the solver's own
    standardize : whether the solver and the penalty see columns of mean 0 and spread 1
    shuffle : whether "sgd" takes the rows in a new order each epoch
    random_state : the seed of "sgd" and "sag"

    Attributes
    ----------
    coef_, intercept_ : in the units of X, whether or not `standardize` is set
    costs_, epochs_ : the cost after each of these epochs, from epoch 0; thinned after 200
    status_ : "converged", "max_epochs" or "diverged". The last two also warn.
    optimality_gap_ : the final cost minus the optimum's
    l2_ : the penalty that was used
    """

    def __init__(
        self,
        solver: str = "newton",
        l2: float | Literal["auto"] = 1.0,
        learning_rate: float | Literal["auto"] = TrainSettings.learning_rate,
        max_epochs: int = TrainSettings.max_epochs,
        tol: float | Literal["auto"] = TrainSettings.tol,
        standardize: bool = TrainSettings.standardize,
        shuffle: bool = TrainSettings.shuffle,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.solver = solver
        self.l2 = l2
        self.learning_rate = learning_rate
        self.max_epochs = max_epochs
        self.tol = tol
        self.standardize = standardize
        self.shuffle = shuffle
        self.random_state = random_state

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to numeric rows without gaps. A `sample_weight` of 2 equals a repeated row."""
        options = self._options()
        # Gaps and infinities show in the first gradient, which saves a pass in search of them.
        x, y = validate_data(self, X, y, order="C", **ACCEPTED)
        weights = None if sample_weight is None else _checked_weights(sample_weight, x.shape[0])
        if weights is not None and not weights.all():
            x, y, weights = x[weights > 0], np.asarray(y)[weights > 0], weights[weights > 0]
        labels, classes = pd.factorize(np.asarray(y), sort=True)
        if labels.min() < 0:
            raise InputError("y has gaps. Leave out the rows that have no class.")
        if classes.dtype.kind not in "biu":  # the check takes a fifth of a small fit's time
            check_classification_targets(classes.repeat(2))
        if len(classes) < 2:
            among = "y" if weights is None else "Where sample_weight is above 0, y"
            raise InputError(f"{among} holds only one class, and at least two are needed.")
        x = _dense(x)
        try:
            with np.errstate(all="ignore"):
                scaled, center, scale = self._standardized(x, weights)
                problem, optimum = fit_optimum(scaled, labels, len(classes), options, None, weights)
        except FloatingPointError as error:
            assert_all_finite(x, input_name="X")
            raise InputError(f"X cannot be fitted: {error}. Rescale its columns.") from None
        solution = solve(problem, self.solver, options, optimum)
        theta = unscaled(solution.steps[-1].theta, center, scale)
        self.classes_, self.l2_ = classes, problem.l2
        self.intercept_, self.coef_ = theta[:, 0], theta[:, 1:]
        self.costs_ = np.array([step.cost for step in solution.steps])
        self.epochs_ = np.array([step.epoch for step in solution.steps])
        self.n_iter_ = solution.steps[-1].epoch
        self.status_, self.optimality_gap_ = solution.status, solution.gap
        if solution.reason:
            warnings.warn(f"{self.solver}: {solution.reason}.", ConvergenceWarning, stacklevel=3)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """The log odds of the second class, or a score for each of more than two."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """The logarithm of `predict_proba`, exact even where that rounds to 0."""
        return log_probabilities(self._scores(X))

    def predict_proba(self, X: ArrayLike) -> Floats:
        """A column of probabilities for each of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The likeliest class of each row."""
        scores = self.decision_function(X)
        likeliest = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _scores(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        x = validate_data(self, X, reset=False, **ACCEPTED)
        with np.errstate(all="ignore"):
            scores: Floats = x @ self.coef_.T + self.intercept_
        if not np.isfinite(scores).all():
            assert_all_finite(x, input_name="X")
        return scores

    def _options(self) -> Options:
        keys = self.get_params()
        seed = keys.pop("random_state")
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        return Options(parse(TrainSettings, keys), int(seed))

    def _standardized(self, x: Floats, weights: Floats | None) -> tuple[Floats, Floats, Floats]:
        if not self.standardize:
            return x, np.zeros(x.shape[1]), np.ones(x.shape[1])
        _, center, scale = column_moments(x, weights)
        return (x - center) / scale, center, scale


def _dense(x: Any) -> Floats:
    if issparse(x) and x.shape[0] * x.shape[1] > MOST_SPARSE_CELLS:
        raise InputError(
            f"X has {x.shape[0]:,} rows by {x.shape[1]:,} columns, and a sparse X may have "
            f"{MOST_SPARSE_CELLS:,} cells. Merge rare levels: OneHotEncoder(min_frequency=20)."
        )
    return np.asarray(x.toarray() if issparse(x) else x)


def _checked_weights(sample_weight: ArrayLike, rows: int) -> Floats:
    try:
        weights = np.array(sample_weight, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must hold numbers: {error}.") from None
    if not weights.ndim:
        weights = np.full(rows, weights)
    if weights.shape != (rows,):
        raise InputError(
            f"sample_weight has the shape {weights.shape}. Give one number for each of {rows} rows."
        )
    if len(bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise InputError(
            f"sample_weight[{bad[0]}] is {weights[bad[0]]:g}. Give each row a finite weight from 0."
        )
    if not weights.any():
        raise InputError("Every sample_weight is zero. Give some rows a weight above zero.")
    return weights
