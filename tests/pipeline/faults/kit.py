"""Small studies, and ways to run them that do not pay for the imports each time."""

import multiprocessing
import signal
import sqlite3
import sys
import time
from contextlib import closing

from gapfit.cli import main
from gapfit.pipeline.sweep.sweep import Sweep
from tests.helpers import QUICK

STUDY = [
    *("run", "clinic.csv", "--target", "outcome", *QUICK),
    *("impute.method=mean", "impute.indicator=false"),
]
SWEEP = [*STUDY, "-m", "train.l2=1,10"]
PRELOADED = [
    "gapfit.pipeline.sweep.run",
    "gapfit.pipeline.tracking.logbook",
    "mlflow.store.tracking.sqlalchemy_store",
]


def start(*arguments, endless=False):
    """gapfit in a process of its own, in the working folder.

    If `endless`, it waits after its last job, so that no signal can come too late.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    process = context.Process(target=_exit_with_main, args=[arguments, endless], daemon=True)
    process.start()
    return process


def _exit_with_main(arguments, endless):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # as on a terminal
    if endless:
        Sweep.conclude = lambda *_: wait_until(lambda: False)
    sys.exit(main(arguments))


def exit_code(process):
    process.join(300)
    return process.exitcode


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def count_runs(folder, status):
    with closing(sqlite3.connect(folder / "mlflow.db", timeout=60)) as store:
        return store.execute("select count(*) from runs where status = ?", [status]).fetchone()[0]


def statuses(runs):
    return sorted(run.info.status for run in runs)


def outcomes(out):
    """When each finished job was written: one that is run again gets a new time."""
    return {path.name: path.stat().st_mtime_ns for path in out.glob(".gapfit/jobs/*.npz")}


def leaderboard(out):
    return (out / "leaderboard.csv").read_text()
