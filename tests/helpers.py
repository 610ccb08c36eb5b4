"""What tests of several layers share."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from gapfit.tables.new_rows.encode import frame_values

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent

# The smallest study that still goes through every step.
QUICK = [
    "split.folds=3",
    "split.repeats=1",
    "evaluate.boosting=false",
    "inference.imputations=0",
    "train.form=linear",
]
QUICK_KEYS = {"folds": 3, "repeats": 1, "boosting": False, "form": "linear"}


def call(*command, cwd, env=None, status=0):
    """Run a program of this environment, and check how it ended."""
    path = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("MLFLOW_", "DVC_"))}
    result = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=clean | path | GIT_IDENTITY | (env or {}),
        capture_output=True,
        text=True,
    )
    assert result.returncode == status, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result


GIT_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "test"), ("EMAIL", "test@example.invalid"))
}


def copy_of_repository(folder):
    """This project as a fresh git repository, with the kernels that are compiled already."""
    for name in ("src", "conf", "data/links"):
        shutil.copytree(ROOT / name, folder / name, symlinks=True)
    (folder / ".dvc").mkdir()
    names = ".dvc/config .dvc/.gitignore .dvcignore .gitignore .gitattributes dvc.yaml params.yaml"
    for name in names.split():
        shutil.copy(ROOT / name, folder / name)
    call("git", "init", "--quiet", cwd=folder)
    return folder


def mlflow_client(folder):
    from mlflow import MlflowClient

    return MlflowClient(f"sqlite:///{folder / 'mlflow.db'}")


def logged_runs(folder):
    """The parent runs and the child runs in a folder's store."""
    # From a copy: MLflow keeps a connection for each path, even after that file is replaced.
    with tempfile.TemporaryDirectory() as copy:
        shutil.copy(folder / "mlflow.db", copy)
        client = mlflow_client(Path(copy))
        runs = client.search_runs([client.get_experiment_by_name("gapfit").experiment_id])
    children = [run for run in runs if "mlflow.parentRunId" in run.data.tags]
    return [run for run in runs if run not in children], children


def clinic(rows=150, seed=0, gaps=0.15, classes=("no", "yes")):
    """A simulated table with numbers, categories, gaps and a class that depends on them."""
    random = np.random.default_rng(seed)
    state = random.normal(size=rows)
    frame = pd.DataFrame(
        {
            "pulse": (70 + 12 * state + 6 * random.normal(size=rows)).round(),
            "temperature": (37 + 0.5 * state + 0.4 * random.normal(size=rows)).round(1),
            "weight": random.normal(70, 10, rows).round(1),
            "pain": pd.cut(state + random.normal(size=rows), [-9, -0.5, 0.7, 9], labels=PAIN),
            "ward": random.choice(["east", "west"], rows),
        }
    ).astype({"pain": str})
    frame = frame.mask(random.random(frame.shape) < gaps)
    frame["outcome"] = pd.qcut(2 * state + random.logistic(size=rows), len(classes), classes)
    return frame.astype({"outcome": type(classes[0])})


PAIN = ["slight", "mild", "severe"]


def classification(rows=200, columns=5, classes=2, seed=0):
    """Correlated columns, and labels drawn from a logistic model of them."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)) + 0.5 * random.normal(size=(rows, 1))
    scores = x @ random.normal(size=(columns, classes)) * 1.5 / columns**0.5
    return x, (scores + random.gumbel(size=scores.shape)).argmax(axis=1)


def values_and_findings(schema, frame, allow_shift=()):
    encoded = frame_values(schema, frame, allow_shift)
    return encoded.values, encoded.findings
