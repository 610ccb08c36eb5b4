"""A whole study in one call."""

from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from gapfit.model.model import as_frame
from gapfit.study.evaluate import evaluate
from gapfit.study.fitting.train import train
from gapfit.study.records import Study
from gapfit.study.scoring.score import score
from gapfit.study.settings import TABLE_PRESET, Settings
from gapfit.study.splits import prepare
from gapfit.support.errors import InputError
from gapfit.tables.load import from_frame
from gapfit.tables.table import Dataset


def compare(
    frame: pd.DataFrame | ArrayLike,
    target: str | int,
    test: pd.DataFrame | ArrayLike | None = None,
    **settings: Any,
) -> Study:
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
    defaults = Settings().updated(TABLE_PRESET)
    paths = {path.rpartition(".")[2]: path for path in defaults.flat()}
    changes = {paths.get(name, name): value for name, value in settings.items()}
    chosen = defaults.updated(changes | {"data.source": "data frame", "data.target": target})
    data = from_frame(as_frame(frame), chosen.data, None if test is None else as_frame(test))
    return run_study(data, chosen)


def run_study(data: Dataset, settings: Settings) -> Study:
    cv = prepare(data, settings)
    trials = [score(cv, settings, fit) for fit in train(cv, settings)]
    return evaluate(trials, lambda _: cv)
