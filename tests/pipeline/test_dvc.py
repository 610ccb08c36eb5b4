"""Real DVC on a copy of this repository. The tests share the copy, and run in order."""

import json
import re
import sys

import pandas as pd
import pytest
from ruamel.yaml import YAML

from tests.helpers import ROOT, call, clinic, copy_of_repository, logged_runs


def stages_run(result):
    return re.findall(r"Running stage '(\w+)'", result.stdout)


def set_params(project, **changes):
    text = (project / "params.yaml").read_text()
    for key, value in changes.items():
        text = re.sub(rf"(?m)^( *{key}): .*$", rf"\1: {value}", text)
    (project / "params.yaml").write_text(text)


def commit(project):
    call("git", "add", "--all", cwd=project)
    call("git", "commit", "--quiet", "--message", "Run", cwd=project)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = copy_of_repository(tmp_path_factory.mktemp("project"))
    printed = call("dvc", "repro", cwd=project, env={"OMP_NUM_THREADS": "2"}).stdout
    assert printed.count(" converged ") == 20
    commit(project)
    return project


def test_the_default_study_converges_everywhere_and_scores_well(project):
    board = pd.read_csv(project / "reports/leaderboard.csv")
    assert board["status"].tolist() == ["converged"] * 20
    assert (board["optimality_gap"] < board["solver"].map({"sgd": 1e-4}).fillna(1e-6)).all()
    assert board["cv_log_loss"][0] <= 0.55
    assert set(board["rows_used"][board["impute"] == "drop"]) == {115}
    metrics = json.loads((project / "reports/metrics.json").read_text())
    assert metrics["best"]["cv_log_loss"] == board["cv_log_loss"][0]
    assert metrics["corrected_log_loss"] > metrics["best"]["cv_log_loss"]


def test_a_forced_rerun_on_one_thread_gives_the_same_bytes_and_no_second_run(project):
    result = call("dvc", "repro", "--force", cwd=project, env={"OMP_NUM_THREADS": "1"})
    assert stages_run(result) == ["download", "prepare", "impute", "train", "evaluate", "track"]
    assert call("git", "status", "--porcelain", cwd=project).stdout == ""
    assert [len(runs) for runs in logged_runs(project)] == [1, 20]


def test_gapfit_run_gives_the_same_leaderboard(project, tmp_path):
    store = {"MLFLOW_TRACKING_URI": f"sqlite:///{tmp_path}/other.db"}
    call(
        "gapfit",
        "run",
        "inference.imputations=0",
        "--out",
        tmp_path / "out",
        cwd=project,
        env=store,
    )
    ours, theirs = tmp_path / "out/leaderboard.csv", project / "reports/leaderboard.csv"
    assert ours.read_bytes() == theirs.read_bytes()


def test_a_change_reruns_only_what_follows_it(project):
    set_params(project, l2=3, solver="newton", boosting="false", imputations=0)
    assert stages_run(call("dvc", "repro", cwd=project)) == ["train", "evaluate", "track"]
    changes = json.loads(call("dvc", "metrics", "diff", "--json", cwd=project).stdout)
    assert changes["reports/metrics.json"]["best.l2"]["new"] == 3
    call("dvc", "plots", "show", cwd=project)
    page = (project / "dvc_plots/index.html").read_text()
    assert "Cost by epoch" in page
    assert "lived" in page


def test_a_deleted_store_is_filled_again(project):
    assert stages_run(call("dvc", "repro", cwd=project)) == ["track"]
    assert len(logged_runs(project)[0]) == 2
    (project / "mlflow.db").unlink()
    call("dvc", "repro", cwd=project)
    assert [len(runs) for runs in logged_runs(project)] == [1, 5]


def test_editing_the_users_table_reruns_the_study(project):
    clinic().to_csv(project / "my clinic.csv", index=False)
    set_params(project, source="my clinic.csv", target="outcome", method="mean", repeats=1)
    assert "150 rows" in call("dvc", "repro", cwd=project).stdout
    clinic(120).to_csv(project / "my clinic.csv", index=False)
    assert "120 rows" in call("dvc", "repro", cwd=project).stdout
    commit(project)


@pytest.mark.parametrize(("l2", "options"), [(20, ["--temp"]), (10, [])])
def test_an_experiment_logs_to_the_projects_store(project, l2, options):
    call("dvc", "exp", "run", "-S", f"train.l2={l2}", "--name", f"l2-{l2}", *options, cwd=project)
    newest = logged_runs(project)[0][0]
    assert newest.data.params["train.l2"] == f"{l2}.0"
    assert newest.data.tags["dvc_experiment"] == f"l2-{l2}"
    head = call("git", "rev-parse", "HEAD", cwd=project).stdout.strip()
    assert newest.data.tags["mlflow.source.git.commit"] == head


def test_each_stage_depends_on_every_module_that_it_imports(project):
    stages = YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"]
    for name in stages.keys() - {"track"}:
        command = sys.executable, "-c", IMPORTS_OF_STAGE, name
        imported = call(*command, cwd=project).stdout.splitlines()[-1].split()
        deps = [project / dep for dep in stages[name]["deps"]]
        assert len(imported) > 5
        for path in (project / "src" / module for module in imported):
            is_only_a_docstring = len(path.read_text().splitlines()) == 1
            assert is_only_a_docstring or any(map(path.is_relative_to, deps)), (name, path)


IMPORTS_OF_STAGE = """
import sys
sys.path.insert(0, "src")
from gapfit.pipeline.stages import main
assert main(sys.argv[1]) == 0
files = [module.__file__ for name, module in sys.modules.items() if name.startswith("gapfit")]
print(*(file[file.rindex("src/gapfit") + 4:] for file in files))
"""


def test_a_bad_value_stops_the_first_stage_that_runs(project):
    set_params(project, l2=-1)
    result = call(sys.executable, "src/stage.py", "download", cwd=project, status=2)
    assert "params.yaml: train.l2 cannot be -1" in result.stderr
