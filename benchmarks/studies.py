"""Whole studies: through Python, through a Hydra sweep and through DVC."""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from unittest.mock import patch

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import peer_study
from benchmarks.timing import medians, row, seconds, table, versus
from gapfit import compare, read_table
from gapfit.datasets.load import load
from gapfit.study.settings import Settings
from tests.helpers import ROOT, call, copy_of_repository

PEER = "scikit-learn, written for speed"


def linear_study(name, frame, target, rounds=3, **keys):
    """Prints a row of CPU times on one thread, and returns how many times faster gapfit is."""
    ours = partial(compare, frame, target, form="linear", boosting=False, **keys)
    with patch.dict(os.environ, OMP_NUM_THREADS="1"), threadpool_limits(1):
        result, losses = ours(), []
        fitter = peer_study.quickest_fitter(result.cv)
        our_time = min(seconds(ours, time.process_time) for _ in range(rounds))
        their_time = seconds(
            lambda: losses.append(peer_study.study(result.cv, fitter)), time.process_time
        )
    loss = result.leaderboard["cv_log_loss"].min()
    note = f"log loss {loss:.3f} against {losses[0]:.3f}; {fitter[0]}"
    row(f"`compare`, {name}", PEER, our_time, their_time, note)
    return their_time / our_time


def real_tables(pattern):
    """The files at any depth of the folder that TABLES names."""
    return sorted(Path(os.environ["TABLES"]).rglob(pattern)) if "TABLES" in os.environ else []


def linear():
    """Horse Colic, a table of six classes and, from the folder TABLES, UCI's adult.data and every
    CSV file whose last column is called target.
    """
    data = load(Settings().data)
    horses = pd.DataFrame(data.train.values, columns=[c.name for c in data.schema.columns])
    horses = horses.assign(y=data.train.labels, horse=data.train.groups)
    levels = [column.name for column in data.schema.columns if column.levels]
    six = table(1500, 16, 6, categorical=12)
    ratios = [
        linear_study("Horse Colic", horses, "y", group="horse", categorical=levels),
        linear_study("1,500 × 16, mostly categorical, 6 classes", six, "y", repeats=1),
        *(linear_study("adult", read_table(path), "15") for path in real_tables("adult.data")),
    ]
    for path in real_tables("*.csv"):
        if (frame := pd.read_csv(path, dtype={"target": str})).columns[-1] == "target":
            ratios.append(linear_study(path.name, frame, "target", rounds=1, repeats=1))
    span = f"{min(ratios):.1f}× to {max(ratios):.1f}×"
    print(f"| All {len(ratios)} tables | {PEER} | | | {geometric_mean(ratios):.1f}× | {span} |")


def in_a_new_folder(*command):
    with tempfile.TemporaryDirectory() as folder:
        call(*command, cwd=folder, env={"PYTHONPATH": str(ROOT), "PYTHONWARNINGS": "ignore"})


def sweep():
    grid = f"method={','.join(peer_study.METHODS)}", "solver=newton,sag", "l2=1,3,10,30,100,300"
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
