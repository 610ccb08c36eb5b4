"""Reading, predicting, reporting and logging."""

import contextlib
import os
import pickle
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmarks.accuracy import usual_pipeline
from benchmarks.timing import medians, table, versus
from gapfit import compare, read_table
from gapfit.advice.study.verdict import advised
from gapfit.datasets.load import load
from gapfit.pipeline.tracking.tracker import Tracker
from gapfit.pipeline.tracking.writer import Writer
from gapfit.report.page import write_report
from gapfit.study import diagnostics
from gapfit.study.run import run_study
from gapfit.study.settings import Settings
from tests.helpers import call

PANDAS_PREDICT = """
import pickle, sys, pandas
model, rows = pickle.load(open("peer.pickle", "rb")), pandas.read_csv(sys.argv[1])
pandas.DataFrame(model.predict_proba(rows)).to_csv("peer.csv", index=False)
"""


@contextlib.contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield


def command(*words):
    return lambda: call(*words, cwd=Path.cwd())


def files():
    shapes = {
        "300,000 × 30": table(300_000),
        "300,000 × 30, mostly text": table(300_000, categorical=24),
        "10,000 × 500": table(10_000, 500),
    }
    with scratch():
        for name, frame in shapes.items():
            frame.to_csv("table.csv", index=False)
            ours, theirs = lambda: read_table("table.csv"), lambda: pd.read_csv("table.csv")
            versus(f"`read_table`, {name}", "`read_csv`", ours, theirs)
        shapes["300,000 × 30"].to_csv("table.csv", index=False)
        script = "import pandas; print(pandas.read_csv('table.csv').describe(include='all'))"
        ours, theirs = (
            command("gapfit", "inspect", "table.csv"),
            command(sys.executable, "-c", script),
        )
        versus("`gapfit inspect`, 300,000 × 30", "a pandas script", ours, theirs)
        versus(
            "`gapfit --help`", "`dvc --help`", command("gapfit", "--help"), command("dvc", "--help")
        )


def predict():
    frame = table(1_000_000, categorical=6)
    training, rows = frame[:5000], frame.drop(columns="y")
    ours = compare(
        training, "y", method="mean", indicator=False, form="linear", boosting=False
    ).model
    theirs = usual_pipeline().fit(training.drop(columns="y"), training["y"])
    with scratch():
        ours.save("model")
        Path("peer.pickle").write_bytes(pickle.dumps(theirs))
        for name, new in (("one row", rows[:1]), ("1,000,000 rows", rows)):
            works = [lambda m=model, new=new: m.predict_proba(new) for model in (ours, theirs)]
            versus(f"`predict_proba`, {name}", "a fitted Pipeline", *works)
            new.to_csv("new.csv", index=False)
            versus(
                f"`gapfit predict`, {name}",
                "a script around that Pipeline",
                command("gapfit", "predict", "model", "new.csv", "--out", "ours.csv"),
                command(sys.executable, "-c", PANDAS_PREDICT, "new.csv"),
            )


def outputs():
    import mlflow

    study = advised(run_study(data := load(Settings().data), Settings()))
    trials = [
        replace(trial, settings=replace(trial.settings, seed=seed))
        for trial in study.choice.solvers
        for seed in range(5)
    ]

    def ours():
        key = os.urandom(8).hex()
        with Writer() as writer, Tracker(writer, key, data, [study.settings]) as tracker:
            tracker.log_trials(data, trials)

    def fluent():
        with mlflow.start_run():
            for trial in trials:
                with mlflow.start_run(nested=True):
                    mlflow.log_params(trial.settings.as_cells())
                    mlflow.log_metrics({k: v for k, v in trial.row.items() if type(v) is float})
                    for epoch, cost in zip(
                        trial.fit.history.epochs, trial.fit.history.costs, strict=True
                    ):
                        mlflow.log_metric("cost", cost, step=int(epoch))
                    for part in (diagnostics.coefficients, diagnostics.theta_path):
                        mlflow.log_text(
                            part(data.schema, trial.fit).to_csv(), f"{part.__name__}.csv"
                        )

    with scratch():
        mlflow.set_tracking_uri(f"sqlite:///{Path('peer.db').resolve()}")
        del os.environ["MLFLOW_TRACKING_URI"]
        versus("Logging 20 candidates", "MLflow's fluent calls", ours, fluent)
        (took,) = medians(lambda: write_report(study, Path()))
        print(f"| The Horse Colic report | none | {took:.3g} s | | | |", flush=True)
