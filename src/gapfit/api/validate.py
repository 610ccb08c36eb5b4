"""`gapfit.validate`: whether a saved model holds on labelled rows."""

from os import PathLike
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from gapfit.advice.validation import AdvisedValidation, advised_validation
from gapfit.model.model import Model, as_frame, load_model
from gapfit.study.settings import Settings, asked_threshold, by_last_name
from gapfit.validation.validate import assess


def validate(
    model: Model | str | PathLike[str],
    frame: pd.DataFrame | ArrayLike,
    by: str | int | None = None,
    recalibrate: bool = False,
    **settings: Any,
) -> AdvisedValidation:
    """Check whether a model, or the one in a folder, holds on labelled rows. Writes no file.

    Returns a validation with `.verdict`, `.scores`, `.subgroups`, `.findings` and `.recalibrated`.
    `settings` are the data keys and the threshold, by their last name: `group="patient"`.
    """
    changes = by_last_name(settings)
    chosen = Settings().updated(changes)
    threshold = asked_threshold(chosen, list(changes))
    model = model if isinstance(model, Model) else load_model(model)
    column = None if by is None else str(by)
    return advised_validation(
        assess(model, as_frame(frame), chosen.data, threshold, column, recalibrate)
    )
