"""`gapfit.validate`: whether a saved model holds on labelled rows."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from gapfit.advice.validation import AdvisedScreening, AdvisedValidation, advised_check
from gapfit.model.model import Model, as_frame, load_model
from gapfit.study.settings import Settings, asked_threshold, by_last_name
from gapfit.validation.validate import Questions, assess, rival_of


def validate(
    model: Model | str | PathLike[str],
    frame: pd.DataFrame | ArrayLike,
    by: Sequence[str | int] | str | int | None = None,
    recalibrate: bool = False,
    against: Model | str | PathLike[str] | None = None,
    **settings: Any,
) -> AdvisedValidation | AdvisedScreening:
    """Check whether a model, or the one in a folder, holds on new rows. Writes no file.

    Returns a validation with `.verdict`, `.scores`, `.subgroups`, `.findings` and `.recalibrated`.
    `by` names the columns that make subgroups. `against` is another model, its folder, or a column
    of scores. `settings` are the data keys and the threshold, by their last name: `weight="w"`.
    """
    changes = by_last_name(settings)
    chosen = Settings().updated(changes)
    model = model if isinstance(model, Model) else load_model(model)
    columns = () if by is None else (by,) if isinstance(by, str | int) else by
    asked = Questions(
        tuple(map(str, columns)),
        recalibrate,
        against if against is None or isinstance(against, Model) else rival_of(against),
        asked_threshold(chosen, list(changes)),
    )
    return advised_check(assess(model, as_frame(frame), chosen.data, asked))
