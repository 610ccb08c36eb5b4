"""Small studies of every kind, each run and reported once."""

from functools import cache
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from gapfit.advice.study.verdict import advised
from gapfit.api.compare import compare
from gapfit.api.validate import validate
from gapfit.datasets.load import load
from gapfit.report.page import write_report
from gapfit.report.validation import write_validation
from gapfit.study.evaluate import evaluate
from gapfit.study.fitting.train import train
from gapfit.study.run import run_study
from gapfit.study.settings import Settings
from gapfit.study.splits import prepare
from gapfit.study.trial import score
from gapfit.validation.records import Validation
from tests.helpers import clinic

QUICK = {
    "split.folds": 3,
    "split.repeats": 1,
    "evaluate.boosting": False,
    "inference.imputations": 0,
    "impute.method": ["mean", "special"],
    "train.solver": "newton",
    "train.form": "linear",
    "train.l2": 10,
    "train.max_epochs": 30,
}
HOSTILE = [
    "<script>alert(1)</script>",
    '"><img src=//localhost/x onerror=alert(1)>',
    r"$\notacommand$ costs $5",
    "血压（收缩压）毫米汞柱，入院时第一次测量的数值",  # noqa: RUF001
    "=cmd()",
    "W" * 80,
    "bell\a and {{ 7 * 7 }}",
]


def built_in(changes):
    settings = Settings().updated(QUICK | changes)
    return advised(run_study(load(settings.data), settings))


def sweep(changes, grid):
    base = Settings().updated(QUICK | changes)
    data, trials = load(base.data), []
    for values in product(*grid.values()):
        settings = base.updated(dict(zip(grid, values, strict=True)))
        cv = prepare(data, settings)
        trials += [score(cv, settings, fit) for fit in train(cv, settings)]
    return advised(evaluate(trials, lambda settings: prepare(data, settings), tuple(grid)))


def simulated(names, classes, rows, **changes):
    """A table with gaps in which the first columns matter most."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, len(names)))
    weights = random.normal(size=(len(names), len(classes)))
    weights[len(HOSTILE) :] *= 0.05
    labels = (x @ weights + 2 * random.gumbel(size=(rows, len(classes)))).argmax(axis=1)
    x[random.random(x.shape) < np.linspace(0.15, 0.02, len(names))] = np.nan
    frame = pd.DataFrame(x, columns=names).assign(**{"</title>结果": np.array(classes)[labels]})
    return compare(frame, "</title>结果", **QUICK | {"impute.indicator": False} | changes)


def crossed():
    """The class follows the product of two columns, which only a pair can fit."""
    random = np.random.default_rng(0)
    x = random.normal(size=(500, 3))
    frame = pd.DataFrame(x, columns=[HOSTILE[n] for n in (0, 3, 5)])
    frame["y"] = 3 * x[:, 0] * x[:, 1] + x[:, 0] + x[:, 1] + random.logistic(size=500) > 0
    keys = {"impute.method": "mean", "train.form": "curves", "train.l2": "auto"}
    return compare(frame, "y", **QUICK | keys)


def validated(classes, keep):
    model = compare(clinic(classes=classes), "outcome", **QUICK | {"impute.method": "mean"}).model
    frame = clinic(400, 1, classes=classes)
    frame["site"] = np.resize(HOSTILE, len(frame))
    frame = frame[frame["outcome"].isin(keep)]
    return validate(model, frame, by="site", recalibrate=keep == classes)


STUDIES = {
    "curves": crossed,
    "validation": lambda: validated(("no", "yes"), ("no", "yes")),
    "validation_of_one_class": lambda: validated((1, 2, 3), (2,)),
    "horses": lambda: built_in({"train.solver": ["newton", "bgd"], "inference.imputations": 2}),
    "pair": lambda: built_in({"data.source": "iris_pair"}),
    "hostile": lambda: simulated(HOSTILE, HOSTILE[2:4], 400, **{"inference.imputations": 2}),
    "wide": lambda: simulated(
        HOSTILE + [f"measurement number {n}" for n in range(93)],
        HOSTILE + [f"class {n}" for n in range(13)],
        800,
        **{"impute.method": "mean"},
    ),
    "diverged": lambda: built_in({"train.solver": "bgd", "train.learning_rate": 1000}),
    "sweep": lambda: sweep(
        {"impute.method": "mean", "train.solver": "bgd"},
        {"train.learning_rate": ["auto", 0.001, 0.1, 1000], "train.standardize": [True, False]},
    ),
    "stress": lambda: sweep({}, {"ampute.mechanism": ["mcar", "mnar"], "ampute.share": [0, 0.3]}),
}


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    @cache
    def written(name):
        study, folder = STUDIES[name](), tmp_path_factory.mktemp(name)
        (write_validation if isinstance(study, Validation) else write_report)(study, folder)
        page = (folder / "report.html").read_text(encoding="utf-8")
        return SimpleNamespace(study=study, folder=folder, page=page)

    return written
