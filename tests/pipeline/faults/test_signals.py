import os
import signal
import weakref
from itertools import count
from pathlib import Path

import pytest
from sqlalchemy import Engine, event

from gapfit.pipeline.sweep import jobs
from tests.helpers import logged_runs
from tests.pipeline.faults.kit import (
    STUDY,
    count_runs,
    exit_code,
    leaderboard,
    outcomes,
    start,
    statuses,
    wait_until,
)

JOBS = 12
SWEEP = [*STUDY, "-m", f"train.l2=range(0,{JOBS})"]


def interrupt(folder, number):
    """Send a signal to a sweep that has logged two jobs. Returns its exit code."""
    process = start(*SWEEP, "--out", "out", endless=True)
    wait_until(lambda: count_runs(folder, "FINISHED") >= 2)
    os.kill(process.pid, number)
    return exit_code(process)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_a_stop_closes_open_runs_as_killed(folder, number):
    assert interrupt(folder, number) == 128 + number
    [parent], children = logged_runs(folder)
    assert parent.info.status == "KILLED"
    assert set(statuses(children)) <= {"FINISHED", "KILLED"}
    assert not Path("out/leaderboard.csv").exists()


def assert_stopped_cleanly(folder, printed):
    assert printed.strip() == "Stopped. The same command goes on from here."
    [parent], children = logged_runs(folder)
    assert parent.info.status == "KILLED"
    assert set(statuses(children)) <= {"FINISHED", "KILLED"}


@pytest.mark.parametrize("moment", range(8))
def test_a_stop_in_the_middle_of_a_write_to_the_store(folder, gapfit, moment):
    writes = count()

    def stop_at_the_moment(_connection, _cursor, statement, *_):
        # From then on at each write, so also while the runs are being closed.
        if statement.startswith(("INSERT", "UPDATE")) and next(writes) >= moment:
            signal.raise_signal(signal.SIGTERM)

    event.listen(Engine, "after_cursor_execute", stop_at_the_moment)
    try:
        printed = gapfit(*SWEEP, status=128 + signal.SIGTERM)
    finally:
        event.remove(Engine, "after_cursor_execute", stop_at_the_moment)
    assert_stopped_cleanly(folder, printed)


def stop_inside_a_finaliser():
    weakref.finalize(set(), signal.raise_signal, signal.SIGTERM)  # Python drops what it raises


def stop_disguised_as_an_error():
    try:
        signal.raise_signal(signal.SIGTERM)
    finally:
        raise ValueError("as zipfile does when it is stopped halfway")


@pytest.mark.parametrize("step", [(jobs, "run_trials"), (jobs.Outcome, "packed")])
@pytest.mark.parametrize("stop", [stop_inside_a_finaliser, stop_disguised_as_an_error])
def test_a_stop_that_a_library_loses_still_stops(folder, gapfit, monkeypatch, stop, step):
    proceed = getattr(*step)

    def stop_and_proceed(*arguments):
        monkeypatch.setattr(*step, proceed)
        stop()
        return proceed(*arguments)

    monkeypatch.setattr(*step, stop_and_proceed)
    assert_stopped_cleanly(folder, gapfit(*SWEEP, status=128 + signal.SIGTERM))


def test_after_sigkill_the_same_command_ends_as_an_unbroken_sweep_does(folder, gapfit):
    out = folder / "out"
    assert interrupt(folder, signal.SIGKILL) == -signal.SIGKILL
    assert statuses(logged_runs(folder)[0]) == ["RUNNING"]
    torn, *finished = outcomes(out).items()
    (out / ".gapfit/jobs" / torn[0]).write_bytes(b"PK")  # as a power cut can leave it

    assert f"Skipping {len(finished)} finished job" in gapfit(*SWEEP, "--out", "out")

    assert set(finished) < outcomes(out).items()
    parents, children = logged_runs(folder)
    assert statuses(parents) == ["FINISHED"]
    assert "RUNNING" not in statuses(children)
    logged = [run.data.params["train.l2"] for run in children if run.info.status == "FINISHED"]
    assert sorted(map(float, logged)) == list(range(JOBS))
    gapfit(*SWEEP, "--out", "unbroken")
    assert leaderboard(out) == leaderboard(folder / "unbroken")
