from pathlib import Path

import pandas as pd

from tests.helpers import logged_runs
from tests.pipeline.faults.kit import STUDY, outcomes, statuses


def test_failed_jobs_are_logged_and_listed_while_the_others_finish(folder, gapfit):
    # The first is refused before the launch and the last in its job: 60 rows make no 70 folds.
    printed = gapfit(*STUDY, "-m", "split.folds=70,3,80", "--out", "out", status=1)

    [parent], children = logged_runs(folder)
    assert parent.info.status == "FAILED"
    assert statuses(children) == ["FAILED", "FAILED", "FINISHED"]
    reasons = {run.data.params["split.folds"]: run.data.tags["reason"] for run in children}
    for folds in ("70", "80"):
        assert f"too few for {folds} folds" in reasons[folds]
        assert f"the job split.folds={folds} failed: {reasons[folds]}" in printed
    assert pd.read_csv("out/leaderboard.csv")["split.folds"].tolist() == [3]
    assert Path("out/report.html").exists()


def test_a_sweep_in_which_no_job_can_start_is_bad_input(folder, gapfit):
    printed = gapfit(*STUDY, "-m", "split.folds=70,80", "--out", "out", status=2)
    assert "too few for 70 folds" in printed
    assert not outcomes(folder / "out")


def test_a_cell_that_an_error_quotes_is_not_logged(folder, gapfit):
    table = pd.read_csv("clinic.csv").assign(patient=[f"P{n}-secret" for n in range(60)])
    table.to_csv("clinic.csv", index=False)
    assert "-secret" in gapfit(*STUDY, "-m", "data.numeric=[pulse],[patient]", status=1)
    assert statuses(logged_runs(folder)[1]) == ["FAILED", "FINISHED"]
    assert b"-secret" not in Path("mlflow.db").read_bytes()
