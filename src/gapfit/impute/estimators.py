"""The strategies behind scikit-learn's interface."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from gapfit.impute.contract import fit_filler
from gapfit.impute.domain import FEW_VALUES, Domain
from gapfit.impute.settings import ImputeSettings
from gapfit.support.arrays import Floats, Ints
from gapfit.support.keys import parse
from gapfit.support.threads import one_blas_thread
from gapfit.tables.limits import MOST_LEVELS
from gapfit.tables.table import GAP


class _ArrayImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Arrays are numeric. In a data frame, every column that is not numeric is a category.

    A numeric column of a few repeated values holds codes, and is filled with the nearest of them.
    """

    _method: ClassVar[str]
    _skips_rare_levels: ClassVar[bool] = False

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn how to fill from these rows. `y` is ignored."""
        keys = {name.removeprefix("n_"): value for name, value in self.get_params().items()}
        seed = keys.pop("random_state", 0)
        if not isinstance(seed, Integral):  # None, or a generator
            seed = check_random_state(seed).randint(2**31)
        settings = parse(ImputeSettings, keys)
        frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame()
        self.categories_ = _categories(frame, self._skips_rare_levels)
        values = self._values(X, reset=True)
        levels = np.array([len(self.categories_.get(j, ())) for j in range(values.shape[1])])
        self.codes_ = {} if self._method == "special" else _coded_columns(values, levels)
        self.filler_ = fit_filler(self._method, values, levels, settings, seed)
        return self

    @one_blas_thread()
    def transform(self, X: ArrayLike) -> Any:
        """The rows with their gaps filled: floats, or objects if there are categories."""
        check_is_fitted(self)
        values = self._values(X, reset=False)
        filled = self.filler_.fill(values)
        for j, domain in self.codes_.items():
            filled[:, j] = np.where(
                np.isnan(values[:, j]), domain.nearest(filled[:, j]), values[:, j]
            )
        if not self.categories_:
            return filled
        result, given = filled.astype(object), pd.DataFrame(X)  # type: ignore[arg-type]
        for j, levels in self.categories_.items():
            names = np.array([*levels, GAP], object)[filled[:, j].astype(int)]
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


def _categories(frame: pd.DataFrame, skips_rare: bool) -> dict[int, pd.Index]:
    found = {}
    for j, (_, cells) in enumerate(frame.items()):
        observed = cells.dropna().infer_objects()
        if len(observed) and observed.dtype.kind not in "iuf":
            counts = observed.astype(object).value_counts()
            if skips_rare:  # a model learns nothing of a level from a row or two, as of a name
                is_common = counts >= min(max(len(frame) // 100, 1), 5)
                counts = counts.head(np.clip(is_common.sum(), 1, MOST_LEVELS))
            found[j] = pd.Index(sorted(counts.index, key=str), dtype=object)
    return found


def _coded_columns(values: Floats, levels: Ints) -> dict[int, Domain]:
    found = {}
    for j in np.flatnonzero(levels == 0).tolist():
        cells = values[:, j]
        may_be_coded = len(np.unique(cells[:200])) <= FEW_VALUES + 1  # spares sorting the rest
        if may_be_coded and not np.isnan(cells).all() and (domain := Domain.of(cells)).has_codes:
            found[j] = domain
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
    _skips_rare_levels = True

    def __init__(self, rounds: int = ImputeSettings.rounds) -> None:
        self.rounds = rounds


class TreeImputer(_Imputer):
    """Predict a gap from the row's other columns, by a forest blended with a linear model."""

    _method = "trees"
    _skips_rare_levels = True

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state
