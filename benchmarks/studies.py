"""Whole studies: through Python, through a Hydra sweep and through DVC."""

import os
import sys
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.model_selection import GridSearchCV

from benchmarks.pipelines import Candidate, coded, same_folds
from benchmarks.timing import medians, row, seconds, table, versus
from gapfit import compare, read_table
from gapfit.datasets.load import load
from gapfit.impute.settings import METHODS
from gapfit.study.settings import Settings
from tests.helpers import ROOT, call, copy_of_repository

# gapfit chooses among 18 penalties. The grid search gets only the seven likeliest.
PENALTIES = [0.3, 1, 3, 10, 30, 100, 300]


def study(name, frame, target, **keys):
    result = compare(frame, target, boosting=False, **keys)
    x, y, is_category = coded(result.cv.data)
    grid = {"method": METHODS, "indicator": [False, True], "l2": PENALTIES}
    search = GridSearchCV(
        Candidate(is_category),
        grid,
        scoring="neg_log_loss",
        cv=same_folds(result.cv),
        n_jobs=-1,
    )
    ours, with_yardstick, theirs = medians(
        lambda: compare(frame, target, boosting=False, **keys),
        lambda: compare(frame, target, **keys),
        lambda: search.fit(x, y),
    )
    note = f"log loss {result.leaderboard['cv_log_loss'][0]:.3f} against {-search.best_score_:.3f}"
    row(f"`compare`, {name}", "GridSearchCV", ours, theirs, note)
    row("The same, with the boosting yardstick", "GridSearchCV", with_yardstick, theirs)


def horses():
    data = load(Settings().data)
    frame = pd.DataFrame(data.train.values, columns=[column.name for column in data.schema.columns])
    levels = [column.name for column in data.schema.columns if column.levels]
    frame = frame.assign(y=data.train.labels, horse=data.train.groups)
    study("Horse Colic", frame, "y", group="horse", categorical=levels)


def adult():
    """Set ADULT to the path of UCI's adult.data."""
    if path := os.environ.get("ADULT"):
        study("adult", read_table(path), "15")


def other_study():
    study(
        "1,500 × 16, mostly categorical, 6 classes",
        table(1500, 16, 6, categorical=12),
        "y",
        repeats=1,
    )


def in_a_new_folder(*command):
    with tempfile.TemporaryDirectory() as folder:
        call(*command, cwd=folder, env={"PYTHONPATH": str(ROOT), "PYTHONWARNINGS": "ignore"})


def sweep():
    grid = f"method={','.join(METHODS)}", "solver=newton,sag", "l2=1,3,10,30,100,300"
    keys = [
        f"{section}.{key}" for section, key in zip(("impute", "train", "train"), grid, strict=True)
    ]
    peer = sys.executable, "-m", "benchmarks.peer_sweep", "-m", *grid
    ours, theirs, empty = medians(
        lambda: in_a_new_folder("gapfit", "run", "-m", *keys),
        lambda: in_a_new_folder(*peer),
        lambda: in_a_new_folder(*peer, "empty=true"),
    )
    row("60-job sweep, logged to a new store", "pipelines under Hydra", ours, theirs)
    row("The same", "60 empty Hydra jobs", ours, empty)


def dvc():
    imports = "import pandas, sklearn.linear_model, numba, mlflow, matplotlib.pyplot"
    with tempfile.TemporaryDirectory() as folder:
        project = copy_of_repository(Path(folder))

        def run(*command):
            return lambda: call(*command, cwd=project)

        def forced_and_logged():
            (project / "mlflow.db").unlink()
            run("dvc", "repro", "-f")()

        for kernel in project.rglob("*.nb[ic]"):
            kernel.unlink()
        call(sys.executable, "-m", "compileall", "-q", "src", cwd=project)
        first = seconds(run("dvc", "repro"))
        forced, logged, importing = medians(
            run("dvc", "repro", "-f"), forced_and_logged, run(sys.executable, "-c", imports)
        )
        row("`dvc repro -f`, Horse Colic", "importing five libraries", forced, importing)
        note = f"the very first run compiles for {first - logged:.0f} s more"
        row("The same, logged to a new store", "importing five libraries", logged, importing, note)
        versus(
            "`dvc repro`, nothing to do", "`dvc status`", run("dvc", "repro"), run("dvc", "status")
        )
