import os
import signal
from pathlib import Path

import pytest

from tests.faults.kit import (
    STUDY,
    count_runs,
    exit_code,
    leaderboard,
    outcomes,
    start,
    statuses,
    wait_until,
)
from tests.helpers import logged_runs

JOBS = 12
SWEEP = [*STUDY, "-m", f"train.l2=range(0,{JOBS})"]


def interrupt(folder, number):
    """Send a signal to a sweep that has logged two jobs. Returns its exit code."""
    process = start(*SWEEP, "--out", "out")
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
