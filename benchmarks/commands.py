"""Whole commands by the wall clock, start-up included.

    python -m benchmarks.commands [small_run] [every_command]

`every_command` also times an earlier gapfit, if GAPFIT_EARLIER names its src/ folder.
"""

import os
import sys
from functools import partial
from pathlib import Path

from benchmarks.everyday import scratch
from benchmarks.timing import medians, row, seconds, table
from tests.helpers import call

IMPORTS = "import pandas, sklearn.linear_model, numba, mlflow, matplotlib.pyplot"
STUDY = "train.csv", "--target", "y"
SIZES = {"300 × 12": (300, 12), "50,000 × 30": (50_000, 30)}
# Name: the arguments, and whether gapfit 0.1.0 has it. It knows only the linear form.
COMMANDS = {
    "inspect": (["inspect", *STUDY], True),
    "run, linear": (["run", *STUDY, "--out", "linear", "train.form=linear"], True),
    "run": (["run", *STUDY, "--out", "both"], False),
    "predict": (["predict", "linear/model", "new.csv", "--out", "scored.csv"], True),
    "predict --explain": (["predict", "linear/model", "new.csv", "--explain"], False),
    "validate": (["validate", "linear/model", "new.csv"], False),
    "run --by": (["run", *STUDY, "--out", "plain", "--by", "x0", "impute.method=mean"], False),
    "export": (["export", "plain/model", "--to", "sql", "--out", "score.sql"], False),
    "fill": (["fill", *STUDY], False),
    "init": (["init", "project", *STUDY], True),
}


def gapfit(*arguments, env=None):
    call("gapfit", *arguments, cwd=Path.cwd(), env=env)


def write_tables(rows, columns):
    frame = table(2 * rows, columns, categorical=columns // 4)
    frame[:rows].to_csv("train.csv", index=False)
    frame[rows:].to_csv("new.csv", index=False)


def small_run():
    run = partial(gapfit, "run", *STUDY, "train.form=linear")

    def first_run():
        Path("mlflow.db").unlink()
        run()

    with scratch():
        write_tables(300, 12)
        imports = partial(call, sys.executable, "-c", IMPORTS, cwd=Path.cwd())
        run()  # compiles the kernels
        usual, first, importing = medians(run, first_run, imports)
    row("`gapfit run`, 300 × 12, linear", "importing five libraries", usual, importing)
    row("The same, logged to a new store", "importing five libraries", first, importing)


def every_command():
    source = os.environ.get("GAPFIT_EARLIER")
    for version in {None, source}:
        timings((300, 12), version)  # compiles the kernels
    for size, shape in SIZES.items():
        now, earlier = timings(shape), timings(shape, source) if source else {}
        for name, took in now.items():
            if name in earlier:
                row(f"`gapfit {name}`, {size}", "the earlier gapfit", took, earlier[name])
            else:
                print(f"| `gapfit {name}`, {size} | none | {took:.3g} s | | | |", flush=True)


def timings(shape, earlier=None):
    """Each command once, in a new folder."""
    found, env = {}, {"PYTHONPATH": earlier} if earlier else None
    with scratch():
        write_tables(*shape)
        for name, (arguments, is_old) in COMMANDS.items():
            if is_old or not earlier:
                words = [word for word in arguments if not (earlier and "train.form" in word)]
                found[name] = seconds(partial(gapfit, *words, env=env))
    return found


if __name__ == "__main__":
    for benchmark in (small_run, every_command):
        if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
            benchmark()
