"""A study's steps in a row. DVC's stages and Hydra's jobs take the same steps, some at a time."""

from gapfit.study.evaluate import evaluate
from gapfit.study.fitting.train import Fills, train
from gapfit.study.records import Study
from gapfit.study.settings import Settings
from gapfit.study.splits import CrossValidation, prepare
from gapfit.study.trial import Trial, score
from gapfit.tables.table import Dataset


def run_trials(
    cv: CrossValidation, settings: Settings, fills: Fills | None = None, progress: bool = True
) -> list[Trial]:
    return [score(cv, settings, fit) for fit in train(cv, settings, fills, progress)]


def run_study(data: Dataset, settings: Settings) -> Study:
    cv = prepare(data, settings)
    return evaluate(run_trials(cv.compared, settings), lambda _: cv)
