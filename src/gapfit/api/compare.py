"""A whole study in one call."""

from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from gapfit.advice.study.verdict import AdvisedStudy, advised
from gapfit.model.model import as_frame
from gapfit.study.run import run_study
from gapfit.study.settings import TABLE_PRESET, Settings, by_last_name
from gapfit.support.errors import InputError
from gapfit.tables.load import from_frame


def compare(
    frame: pd.DataFrame | ArrayLike,
    target: str | int,
    test: pd.DataFrame | ArrayLike | None = None,
    **settings: Any,
) -> AdvisedStudy:
    """Compare the treatments of a table's gaps by cross-validation. Writes no file.

    Returns a study with `.leaderboard`, `.verdict`, `.findings` and `.model`. `test` is scored but
    never used to choose. `settings` are keys of params.yaml, by their last name: `l2=1`,
    `method=["mean", "knn"]`, `group="patient"`. An array's columns are named 1, 2, ...
    """
    if pd.api.types.is_list_like(target):
        raise InputError(
            "target is the name of a column, not its values. Put them in the table, as in "
            'compare(pandas.DataFrame(X).assign(y=y), "y").'
        )
    given = {"data.source": "data frame", "data.target": target}
    chosen = Settings().updated(TABLE_PRESET | by_last_name(settings) | given)
    reading, carried = chosen.reading
    data = from_frame(as_frame(frame), reading, None if test is None else as_frame(test), carried)
    return advised(run_study(data, chosen))
