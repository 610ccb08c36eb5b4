"""What scikit-learn asks of a fitted classifier, without the second that importing it takes."""

from abc import ABC, abstractmethod
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gapfit.support.errors import InputError


class FittedClassifier(ABC):
    @property
    @abstractmethod
    def classes_(self) -> NDArray[Any]: ...

    @abstractmethod
    def predict(self, rows: pd.DataFrame | ArrayLike) -> NDArray[Any]: ...

    def score(
        self, X: pd.DataFrame | ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """The share of rows that are predicted right."""
        from sklearn.metrics import accuracy_score

        return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))

    def fit(self, X: object, y: object = None, sample_weight: object = None) -> NoReturn:
        # To do nothing would let cross-validation score the model on its own training rows.
        raise InputError(
            "A study's model cannot be fitted again. Run gapfit.compare on the new rows or, to use "
            "the model as it is, wrap it in sklearn.frozen.FrozenEstimator."
        )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {}

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        if (self.classes_ != np.sort(self.classes_)).any():
            raise InputError(
                f"scikit-learn would mix up this model's classes, {self.classes_.tolist()}, which "
                "it sorts otherwise. Run the model's study again: newer models follow its order."
            )
        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(allow_nan=True, string=True, categorical=True),
        )
