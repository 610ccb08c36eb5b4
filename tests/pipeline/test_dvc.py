"""Real DVC on a copy of this repository. It is run once, and each test changes its own copy."""

import ast
import json
import shutil
import sys

import pandas as pd
import pytest
from ruamel.yaml import YAML

from tests.helpers import ROOT, call, copy_of_repository, logged_runs
from tests.pipeline.kit import commit, set_params, stages_run

# Python runs this at every start. It records which of gapfit's files each stage has imported.
SITECUSTOMIZE = """
import atexit, pathlib, sys

@atexit.register
def record():
    if sys.argv[0].endswith("stage.py"):
        files = [own.__file__ for name, own in sys.modules.items() if name.startswith("gapfit")]
        pathlib.Path(__file__).with_name(sys.argv[1]).write_text("\\n".join(files))
"""


@pytest.fixture(scope="module")
def imports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imports")
    (folder / "sitecustomize.py").write_text(SITECUSTOMIZE)
    return folder


@pytest.fixture(scope="module")
def finished(tmp_path_factory, imports, empty_store):
    project = copy_of_repository(tmp_path_factory.mktemp("project"))
    shutil.copy(empty_store, project)
    env = {"OMP_NUM_THREADS": "2", "PYTHONPATH": str(imports)}
    printed = call("dvc", "repro", cwd=project, env=env).stdout
    assert printed.count(" converged ") == 20
    assert "warning:" not in printed
    commit(project)
    return project


@pytest.fixture
def project(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "project", symlinks=True)


def test_the_default_study_converges_everywhere_and_scores_well(finished):
    board = pd.read_csv(finished / "reports/leaderboard.csv")
    assert board["status"].tolist() == ["converged"] * 20
    assert (board["optimality_gap"] < board["solver"].map({"sgd": 1e-4}).fillna(1e-6)).all()
    assert board["cv_log_loss"][0] <= 0.55
    assert set(board["rows_used"][board["impute"] == "drop"]) == {115}
    metrics = json.loads((finished / "reports/metrics.json").read_text())
    [parent], children = logged_runs(finished)
    [chosen] = [run for run in children if "chosen" in run.data.tags]
    assert metrics["best"]["cv_log_loss"] == board["cv_log_loss"][0]
    assert parent.data.metrics["cv_log_loss"] == chosen.data.metrics["cv_log_loss"]
    assert metrics["corrected_log_loss"] > board["cv_log_loss"][0]
    assert parent.data.tags["mlflow.source.name"] == "dvc repro"


def test_a_forced_rerun_on_one_thread_gives_the_same_bytes_and_no_second_run(project):
    result = call("dvc", "repro", "--force", cwd=project, env={"OMP_NUM_THREADS": "1"})
    assert stages_run(result) == [
        "download",
        "prepare",
        "impute",
        "train",
        "evaluate",
        "report",
        "track",
    ]
    assert call("git", "status", "--porcelain", cwd=project).stdout == ""
    assert [len(runs) for runs in logged_runs(project)] == [1, 20]


def test_gapfit_run_gives_the_same_leaderboard_and_yardsticks(finished, workplace):
    shutil.copy(finished / "params.yaml", workplace)
    arguments = "run", "inference.imputations=0", "--out", "out"
    call("gapfit", *arguments, cwd=workplace, env={"OMP_NUM_THREADS": "2"})
    for name in ("leaderboard.csv", "metrics.json"):
        assert (workplace / "out" / name).read_bytes() == (finished / "reports" / name).read_bytes()


def test_a_change_reruns_only_what_follows_it(project):
    set_params(project, l2=3, solver="newton", boosting="false", imputations=0)
    assert stages_run(call("dvc", "repro", cwd=project)) == ["train", "evaluate", "report", "track"]
    assert len(logged_runs(project)[0]) == 2
    changes = json.loads(call("dvc", "metrics", "diff", "--json", cwd=project).stdout)
    assert changes["reports/metrics.json"]["best.l2"]["new"] == 3
    call("dvc", "plots", "show", cwd=project)
    page = (project / "dvc_plots/index.html").read_text()
    assert "Cost by epoch" in page
    assert "lived" in page


def test_a_deleted_store_is_filled_again(project):
    (project / "mlflow.db").unlink()
    assert stages_run(call("dvc", "repro", cwd=project)) == ["track"]
    assert [len(runs) for runs in logged_runs(project)] == [1, 20]


@pytest.mark.parametrize(
    ("module", "stages"),
    [
        ("logistic/newton.py", ["train", "evaluate", "report", "track"]),
        ("impute/mean.py", ["impute", "train", "evaluate", "report", "track"]),
        ("report/charts/shapes.py", ["report", "track"]),
    ],
)
def test_an_edit_reruns_only_the_stages_that_run_it(project, module, stages):
    with (project / "src/gapfit" / module).open("a") as file:
        file.write("EDITED = True\n")
    stale = json.loads(call("dvc", "status", "--json", cwd=project).stdout)
    assert list(stale) == stages


def test_an_edited_chart_is_drawn_from_the_facts_that_were_kept(project):
    chart, title = project / "src/gapfit/report/charts/shapes.py", "Which predictors matter most"
    chart.write_text(chart.read_text("utf-8").replace(title, "What counts"), "utf-8")
    [facts] = (project / "data/work/facts").iterdir()
    kept, before = facts.stat().st_mtime_ns, (project / "reports/report.html").read_text("utf-8")
    assert stages_run(call("dvc", "repro", "report", cwd=project)) == ["report"]
    after = (project / "reports/report.html").read_text("utf-8")
    assert before != after == before.replace(title, "What counts")
    assert facts.stat().st_mtime_ns == kept


def holds_code(path):
    return len(ast.parse(path.read_text("utf-8")).body) > 1


def test_each_stage_depends_on_every_module_that_it_imports(finished, imports):
    stages = YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"]
    for name in stages.keys() - {"track"}:
        imported = [finished / file for file in (imports / name).read_text().splitlines()]
        deps = [finished / dep for dep in stages[name]["deps"]]
        assert len(imported) > 5
        for path in filter(holds_code, imported):
            assert any(map(path.is_relative_to, deps)), (name, path)


@pytest.mark.parametrize(
    ("value", "message"),
    [(-1, "params.yaml: train.l2 cannot be -1"), ("${oc.env:L2}", "DVC would miss")],
)
def test_a_bad_value_stops_the_first_stage_that_runs(tmp_path, value, message):
    (tmp_path / "params.yaml").write_text(f"train:\n  l2: {value}\n")
    result = call(sys.executable, ROOT / "src/stage.py", "download", cwd=tmp_path, status=2)
    assert message in result.stderr
