"""`python -m benchmarks.explain TABLES [NAME ...]`: whether `predict --explain` keeps its word.

TABLES is a folder of CSV files whose last column is `target`. A model is fitted on two thirds of
each. In the complete rows of the last third, a quarter of the cells is hidden at random.
Without arguments, it times 100,000 rows instead.
"""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from benchmarks.timing import seconds, table
from gapfit import compare

CASES = 2000
FEWEST_ROWS = 20
MODELS = [("mean", False, "linear"), ("knn", True, "linear"), ("model", False, "curves")]
QUICK = {"folds": 2, "repeats": 1, "boosting": False}


def measure(model, complete):
    """How often the range holds the complete row's probability, its mean width, and the error
    that measuring `measure_next` leaves, over that of a missing column taken at random."""
    random = np.random.default_rng(0)
    complete = complete.iloc[np.arange(CASES) % len(complete)].reset_index(drop=True)
    is_hidden = random.random(complete.shape) < 0.25
    complete, is_hidden = complete[is_hidden.any(axis=1)], is_hidden[is_hidden.any(axis=1)]
    told = model.predict_table(complete.mask(is_hidden), explain=True)
    classes = model.schema.classes
    of = [classes[model.schema.positive]] * len(told) if len(classes) == 2 else told["prediction"]

    def probability(is_gap):
        p = model.predict_table(complete.mask(is_gap)).iloc[:, 1:].to_numpy()
        return p[np.arange(len(p)), pd.Index(classes).get_indexer(of)]

    truth = probability(np.zeros_like(is_hidden))

    def error_after(measured):
        is_gap = is_hidden & (np.arange(complete.shape[1]) != measured[:, None])
        return abs(probability(is_gap) - truth).mean()

    low, high = told.iloc[:, -3], told.iloc[:, -2]
    advised = error_after(complete.columns.get_indexer(told["measure_next"]))
    by_chance = error_after((random.random(is_hidden.shape) * is_hidden).argmax(axis=1))
    is_held = (truth >= low * (1 - 1e-9)) & (truth <= high * (1 + 1e-9))
    return is_held.mean(), (high - low).mean(), advised / by_chance


def quality(folder, names):
    print("| Table | Model | Coverage | Mean width | Error left, over a random column's |")
    print("|---|---|---|---|---|")
    for file in sorted(Path(folder).glob("*.csv")):
        if names and file.stem not in names:
            continue
        frame = pd.read_csv(file, dtype={"target": str})
        train, test = train_test_split(
            frame, test_size=1 / 3, stratify=frame.target, random_state=0
        )
        for method, indicator, form in MODELS:
            keys = {"method": method, "indicator": indicator, "form": form}
            model = compare(train, "target", **keys, **QUICK).model
            rows = test[list(model.columns)]
            complete = rows[(model.transform(rows) == rows).all(axis=1)]
            if len(complete) < FEWEST_ROWS:
                break
            coverage, width, left = measure(model, complete)
            name = f"{method}{' + indicators' * indicator}, {form}"
            print(
                f"| {file.stem} | {name} | {coverage:.1%} | {width:.3f} | {left:.2f} |", flush=True
            )


def speed(rows=100_000):
    print("| Model of 30 columns | `gapfit predict` | With `--explain` |\n|---|---|---|")
    for classes, form in [(2, "linear"), (2, "curves"), (6, "curves")]:
        frame = table(rows, classes=classes, gaps=0.25, categorical=6)
        keys = {"method": "model", "indicator": True, "form": form}
        with tempfile.TemporaryDirectory() as folder:
            compare(frame.head(3000), "y", **keys, **QUICK).model.save(folder)
            frame.to_csv(f"{folder}/rows.csv", index=False)
            command = [
                Path(sys.executable).with_name("gapfit"),
                "predict",
                folder,
                f"{folder}/rows.csv",
            ]

            def run(*more, command=command):
                subprocess.run([*command, *more], check=True, capture_output=True)

            run("--explain")  # compiles what is not compiled yet
            plain, explained = seconds(run), seconds(lambda: run("--explain"))
        print(f"| {form}, {classes} classes, {rows:,} rows | {plain:.1f} s | {explained:.1f} s |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    quality(sys.argv[1], sys.argv[2:]) if sys.argv[1:] else speed()
