"""The strategies behind scikit-learn's interface."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from gapfit.impute.contract import fit_filler
from gapfit.impute.settings import ImputeSettings
from gapfit.support.arrays import Floats
from gapfit.support.keys import parse
from gapfit.support.threads import one_blas_thread

MISSING_LEVEL = "(missing)"


class _ArrayImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Arrays are numeric. In a data frame, every column that is not numeric is a category."""

    _method: ClassVar[str]

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn how to fill from these rows. `y` is ignored."""
        keys = {name.removeprefix("n_"): value for name, value in self.get_params().items()}
        seed = keys.pop("random_state", 0)
        settings = parse(ImputeSettings, keys)
        self.categories_ = _categories(X) if isinstance(X, pd.DataFrame) else {}
        values = self._values(X, reset=True)
        levels = np.array([len(self.categories_.get(j, ())) for j in range(values.shape[1])])
        self.filler_ = fit_filler(self._method, values, levels, settings, seed)
        return self

    @one_blas_thread()
    def transform(self, X: ArrayLike) -> Any:
        """The rows with their gaps filled: floats, or objects if there are categories."""
        check_is_fitted(self)
        filled = self.filler_.fill(self._values(X, reset=False))
        if not self.categories_:
            return filled
        result, given = filled.astype(object), pd.DataFrame(X)  # type: ignore[arg-type]
        for j, levels in self.categories_.items():
            names = np.array([*levels, MISSING_LEVEL], object)[filled[:, j].astype(int)]
            cells = given.iloc[:, j]
            result[:, j] = np.where(cells.isna(), names, cells)  # an unseen level stays as it is
        return result

    def _values(self, X: Any, reset: bool) -> Floats:
        checks = {"dtype": np.float64, "order": "C", "ensure_all_finite": "allow-nan"}
        if not self.categories_:
            return np.asarray(validate_data(self, X, reset=reset, **checks))
        coded = pd.DataFrame(validate_data(self, X, reset=reset, skip_check_array=True)).copy()
        for j, levels in self.categories_.items():
            codes = levels.get_indexer(pd.Index(coded.iloc[:, j], dtype=object))
            coded.isetitem(j, np.where(codes < 0, np.nan, codes))
        return np.asarray(check_array(coded, **checks))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class _Imputer(_ArrayImputer):
    def transform(self, X: ArrayLike) -> Any:
        # Where `set_output` has made a frame of the objects, its numbers get their type back.
        filled = super().transform(X)
        return filled.infer_objects() if isinstance(filled, pd.DataFrame) else filled


def _categories(frame: pd.DataFrame) -> dict[int, pd.Index]:
    found = {}
    for j, (_, cells) in enumerate(frame.items()):
        observed = cells.dropna().infer_objects()
        if len(observed) and observed.dtype.kind not in "iuf":
            found[j] = pd.Index(sorted(observed.unique(), key=str), dtype=object)
    return found


class MeanImputer(_Imputer):
    """Fill a gap with its column's mean, or with its most frequent level."""

    _method = "mean"


class SpecialValueImputer(_Imputer):
    """Fill a numeric gap with `special_value`, and a categorical one with "(missing)"."""

    _method = "special"

    def __init__(self, special_value: float = ImputeSettings.special_value) -> None:
        self.special_value = special_value


class KNNImputer(_Imputer):
    """Fill a gap with the mean, or the vote, of the `n_neighbors` nearest rows that have the value.

    Distances are taken on standardised columns. Of more than `max_donors` training rows, a sample
    seeded by `random_state` is searched.
    """

    _method = "knn"

    def __init__(
        self,
        n_neighbors: int = ImputeSettings.neighbors,
        max_donors: int = ImputeSettings.max_donors,
        random_state: int = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.max_donors = max_donors
        self.random_state = random_state


class ModelImputer(_Imputer):
    """Predict a gap from the row's other columns, by `rounds` rounds of chained linear models."""

    _method = "model"

    def __init__(self, rounds: int = ImputeSettings.rounds) -> None:
        self.rounds = rounds
