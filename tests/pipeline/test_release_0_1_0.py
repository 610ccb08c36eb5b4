"""What users stored with gapfit 0.1.0 still works."""

import re
import shutil
import sys
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gapfit.pipeline.dvc.privacy import push_warning
from gapfit.pipeline.tracking.store import connect
from tests.helpers import call, logged_runs
from tests.pipeline.kit import SMALLEST

STORED = Path(__file__).with_name("release_0_1_0")


@pytest.fixture
def project(tmp_path):
    shutil.copy(STORED / "clinic.csv", tmp_path)
    project = shutil.copytree(STORED / "project", tmp_path / "study")
    with tarfile.open(STORED / "store.tar.xz") as store:
        store.extractall(project, filter="data")
    return project


def test_a_project_runs_and_is_told_how_to_keep_its_rows_from_the_remote(project):
    (project / ".dvc").mkdir()
    (project / ".dvc/config").write_text("[core]\nno_scm = true\nanalytics = false\n")
    printed = call("dvc", "repro", cwd=project, env={"DVC_NO_ANALYTICS": "1"}).stdout
    assert (project / "reports/model/model.json").exists()
    assert [len(runs) for runs in logged_runs(project)] == [2, 2]
    assert "`dvc push` in this project can send your table's rows" in printed

    stages = (project / "dvc.yaml").read_text()
    mended = re.sub(r"(outs:\n +- data/work/\S+)", r"\1: {cache: false}", stages)
    (project / "dvc.yaml").write_text(mended)
    assert push_warning(project) is None


def test_a_store_opens_whole_and_takes_new_runs(project, gapfit, monkeypatch):
    import mlflow.pyfunc

    monkeypatch.chdir(project)
    monkeypatch.setattr(sys, "path", sys.path.copy())  # loading a model adds to it
    client, _ = connect()
    [parent], [child] = logged_runs(project)
    files = {file.path for file in client.list_artifacts(parent.info.run_id)}
    assert files == {"leaderboard.csv", "metrics.json", "model", "report.html"}
    assert len(client.get_metric_history(child.info.run_id, "cost")) > 3
    model = client.download_artifacts(parent.info.run_id, "model")
    expected = pd.read_csv(STORED / "expected.csv")
    predicted = mlflow.pyfunc.load_model(model).predict(pd.read_csv("../clinic.csv")[:5])
    assert predicted["prediction"].tolist() == expected["prediction"].tolist()
    np.testing.assert_allclose(predicted["p_yes"], expected["p_yes"], atol=1e-9)

    gapfit("run", *SMALLEST)
    gapfit("validate", model, "../clinic.csv")
    parents, _ = logged_runs(project)
    assert [run.info.status for run in parents] == ["FINISHED"] * 3
    assert parents[0].data.tags["model_run"] == parent.info.run_id
