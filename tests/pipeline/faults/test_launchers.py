import os
import shutil
import signal
import subprocess

import pytest

from tests.helpers import BIN, clinic, logged_runs
from tests.pipeline.faults.kit import STUDY, SWEEP, leaderboard, outcomes, statuses, wait_until


def test_joblib_and_submitit_give_the_basic_launchers_leaderboard(folder, gapfit):
    gapfit(*SWEEP, "--out", "basic")
    gapfit(*SWEEP, "cluster=joblib", "hydra.launcher.n_jobs=2", "--out", "joblib")
    gapfit(*SWEEP, "hydra/launcher=submitit_local", "--out", "submitit")

    assert leaderboard(folder / "joblib") == leaderboard(folder / "basic")
    assert leaderboard(folder / "submitit") == leaderboard(folder / "basic")
    parents, children = logged_runs(folder)
    assert (statuses(parents), statuses(children)) == (["FINISHED"] * 3, ["FINISHED"] * 6)


def test_reused_joblib_workers_read_the_table_of_the_current_folder(folder, gapfit, monkeypatch):
    for rows in (50, 70):
        (folder / str(rows)).mkdir()
        monkeypatch.chdir(folder / str(rows))
        shutil.copy(folder / "mlflow.db", ".")
        clinic(rows).to_csv("clinic.csv", index=False)
        assert f"{rows} rows" in gapfit(*SWEEP, "cluster=joblib", "hydra.launcher.n_jobs=2")


def test_ctrl_c_under_joblib_prints_one_line(folder):
    keys = ["train.l2=range(0,200)", "cluster=joblib", "hydra.launcher.n_jobs=2"]
    with subprocess.Popen(
        [BIN / "gapfit", *STUDY, "-m", *keys, "--out", "out"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as on a terminal
    ) as driver:
        wait_until(lambda: outcomes(folder / "out") or driver.poll() is not None)
        os.killpg(driver.pid, signal.SIGINT)
        printed = driver.communicate(timeout=300)[1]
    assert printed.strip() == "Stopped. The same command goes on from here."
    assert driver.returncode == 128 + signal.SIGINT
    assert statuses(logged_runs(folder)[0]) == ["KILLED"]


@pytest.mark.skipif(bool(shutil.which("srun")), reason="this would submit jobs")
def test_a_missing_slurm_is_one_error_and_no_jobs_failure(folder, gapfit):
    printed = gapfit(*SWEEP, "cluster=slurm", status=2)
    assert printed.count("error:") == 1
    assert "srun" in printed
    assert logged_runs(folder)[1] == []
