import shutil

import pytest

from tests.faults.kit import SWEEP, leaderboard, statuses
from tests.helpers import clinic, logged_runs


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


@pytest.mark.skipif(bool(shutil.which("srun")), reason="this would submit jobs")
def test_a_missing_slurm_is_one_error_and_no_jobs_failure(folder, gapfit):
    printed = gapfit(*SWEEP, "cluster=slurm", status=2)
    assert printed.count("error:") == 1
    assert "srun" in printed
    assert logged_runs(folder)[1] == []
