"""Projects from `gapfit init`, under real DVC."""

import hashlib
import json
import shutil
import sys

import pandas as pd
import pytest
from ruamel.yaml import YAML

from gapfit.cli import main
from gapfit.pipeline import stages
from gapfit.pipeline.params import read_params
from gapfit.study.splits import CrossValidation
from gapfit.support import archive
from tests.helpers import call, clinic, logged_runs
from tests.pipeline.kit import SMALLEST, commit, set_params, stages_run

OWN_CODE = """
import numpy, own_helper

class Constant:
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return numpy.nan_to_num(X, nan=own_helper.VALUE)
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory, empty_store):
    project = tmp_path_factory.mktemp("project")
    table = project / "my clinic.csv"
    clinic().assign(patient=range(7000, 7150)).to_csv(table, index=False)
    (project / ".gitignore").write_text("/my clinic.csv")
    options = ["--target", "outcome", "--keep", "patient", "train.form=[linear,curves]"]
    assert main(["init", str(project), str(table), *SMALLEST, *options]) == 0
    shutil.copy(empty_store, project)
    assert "2 candidates" in call("dvc", "repro", cwd=project).stdout
    commit(project)
    return project


@pytest.fixture
def project(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "project", symlinks=True)


@pytest.fixture
def stage(project, monkeypatch, capsys):
    """Run stages in this process, as DVC would. Returns all that they printed."""
    monkeypatch.chdir(project)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def run(*names, status=0):
        assert [stages.main(name) for name in names] == [0] * (len(names) - 1) + [status]
        return "".join(capsys.readouterr())

    return run


def prepared(project):
    call("dvc", "repro", "prepare", cwd=project)
    return archive.load(CrossValidation, project / "data/work/dataset.npz").data


def reports(project):
    files = [path for path in (project / "reports").rglob("*") if path.is_file()]
    return {path.relative_to(project).as_posix(): path.read_bytes() for path in files}


def test_a_new_project_studies_the_users_table(finished, gapfit):
    assert read_params(finished).data.source == "my clinic.csv"
    assert (finished / ".gitignore").read_text().startswith("/my clinic.csv\n")
    declared = YAML(typ="safe").load(finished / "dvc.yaml")["stages"]
    assert "data/links" in declared["train"]["deps"]  # through which an upgrade reruns it
    assert "dvc repro" in (finished / "README.md").read_text()
    assert [path.name for path in finished.glob("conf/experiment/*")] == ["curves.yaml"]
    assert set(pd.read_csv(finished / "reports/out_of_fold.csv")["patient"]) == {*range(7000, 7150)}
    forms = sorted(run.data.params["train.form"] for run in logged_runs(finished)[1])
    assert forms == ["curves", "linear"]
    assert "exists already" in gapfit("init", finished, status=2).err


def test_experiments_are_logged_by_name_and_only_their_results_are_shared(project, tmp_path):
    def experiment(name, *options):
        printed = call("dvc", "exp", "run", "--name", name, *options, cwd=project).stdout
        [run] = [run for run in logged_runs(project)[0] if name in run.info.run_name]
        return run, printed

    remote, origin = tmp_path / "remote", tmp_path / "origin"
    with (project / ".dvc/config").open("a") as config:
        config.write(f"    remote = team\n['remote \"team\"']\n    url = {remote}\n")
    commit(project)
    call("dvc", "push", "--run-cache", cwd=project)
    call("git", "clone", "--bare", project, origin, cwd=tmp_path)

    run, printed = experiment("repeat")
    assert run.data.tags["dvc_experiment"] == "repeat"
    assert "was logged before" in printed
    assert len(logged_runs(project)[0]) == 1
    head = call("git", "rev-parse", "HEAD", cwd=project).stdout.strip()
    for l2, options in ((20, ["--temp"]), (10, [])):
        run, _ = experiment(f"l2-{l2}", "-S", f"train.l2={l2}", *options)
        assert run.data.params["train.l2"] == f"{l2}.0"
        assert run.data.tags["dvc_experiment"] == f"l2-{l2}"
        assert run.data.tags["mlflow.source.git.commit"] == head

    call("dvc", "exp", "push", "--run-cache", origin, "l2-10", "l2-20", cwd=project)
    rows = [project / "my clinic.csv", *project.glob("data/work/**/*.npz")]
    sent = {path.parent.name + path.name for path in remote.rglob("*") if path.is_file()}
    assert hashlib.md5((project / "reports/report.html").read_bytes()).hexdigest() in sent
    assert len(rows) > 5
    assert not sent & {hashlib.md5(path.read_bytes()).hexdigest() for path in rows}
    in_git = call("git", "rev-list", "--all", "--objects", cwd=origin).stdout
    assert in_git.count(" params.yaml") == 3
    assert "data/work" not in in_git
    assert "clinic.csv" not in in_git


def test_a_teammate_gets_the_results_and_with_a_shared_table_reruns_them(project, tmp_path):
    remote, clone, table = tmp_path / "remote", tmp_path / "clone", "my clinic.csv"
    with (project / ".dvc/config").open("a") as config:
        config.write(f"    remote = team\n['remote \"team\"']\n    url = {remote}\n")
    commit(project)
    call("dvc", "push", cwd=project)
    call("git", "clone", project, clone, cwd=tmp_path)
    call("dvc", "pull", cwd=clone)
    assert {"reports/report.html", "reports/model/model.json"} < reports(clone).keys()
    refusal = call("dvc", "repro", cwd=clone, status=255).stderr
    assert "`dvc add`" in refusal and "set data.source to your own copy" in refusal
    assert reports(clone) == reports(project)

    call("dvc", "add", table, cwd=project)
    commit(project)
    call("dvc", "push", cwd=project)
    call("git", "pull", cwd=clone)
    call("dvc", "pull", cwd=clone)
    assert "report" in stages_run(call("dvc", "repro", "report", cwd=clone))
    assert reports(clone) == reports(project)


def test_a_table_that_is_late_moved_or_copied_is_still_followed(gapfit, tmp_path, monkeypatch):
    (tmp_path / "a").mkdir()
    clinic().to_csv(tmp_path / "a/clinic.csv", index=False)
    monkeypatch.chdir(tmp_path)
    gapfit("init", "a/study", "a/clinic.csv", "--target", "outcome", *SMALLEST)
    (tmp_path / "a").rename(tmp_path / "b")
    table, study = tmp_path / "b/clinic.csv", tmp_path / "b/study"
    table.unlink()
    assert "There is no file" in call("dvc", "repro", cwd=study, status=255).stderr
    for rows in (140, 130):
        clinic(rows).to_csv(table, index=False)
        assert len(prepared(study).train.labels) == rows
    assert (study / "data/links/source").samefile(table)

    shutil.copytree(tmp_path / "b", tmp_path / "c")  # files in place of links, as zip leaves them
    clinic(120).to_csv(tmp_path / "c/clinic.csv", index=False)
    track = sys.executable, "src/stage.py", "track"
    assert "out of date" in call(*track, cwd=tmp_path / "c/study", status=2).stderr
    assert len(prepared(tmp_path / "c/study").train.labels) == 120


def test_a_new_part_in_a_folder_of_parquet_parts_is_seen(project):
    (project / "parts").mkdir()
    set_params(project, source="parts", keep="[]")
    for number in (1, 2):
        clinic(60, seed=number).to_parquet(project / f"parts/part-{number}.parquet")
        assert len(prepared(project).train.labels) == 60 * number


def test_a_change_to_the_users_code_is_never_served_an_old_result(project, stage):
    (project / "own_filler.py").write_text(OWN_CODE)
    (project / "own_helper.py").write_text("VALUE = 1")
    set_params(
        project, method="own", custom="{own: {_target_: own_filler.Constant}}", form="linear"
    )
    call("dvc", "repro", "impute", cwd=project)
    stage("train", "evaluate", "report", "track")
    before = (project / "data/work/filled/own-final.npz").read_bytes()

    (project / "own_helper.py").write_text("VALUE = 1000")
    assert stages_run(call("dvc", "repro", "impute", cwd=project))[-1] == "impute"
    assert (project / "data/work/filled/own-final.npz").read_bytes() != before
    stage("train", "evaluate", "report", "track")
    assert len(logged_runs(project)[0]) == 3


def test_a_name_that_changes_unseen_by_dvc_is_noticed(project, stage):
    clinic().assign(**{"1.1": 0, "1.10": 1}).to_csv(project / "my clinic.csv", index=False)
    set_params(project, ignore="[1.1]", keep="[]")
    stage("prepare")
    set_params(project, ignore="[1.10]")  # to DVC, the same number
    assert "out of date" in stage("track", status=2)


def test_a_study_without_a_usable_candidate_fails_once_its_outputs_are_kept(project, stage):
    set_params(project, solver="sgd", learning_rate=1e6, form="linear")
    stage("train", "evaluate", "report")
    stage("track", status=1)
    assert (
        json.loads((project / "reports/metrics.json").read_text())["best"]["status"] == "diverged"
    )
    parents, children = logged_runs(project)
    assert (parents[0].info.status, children[0].info.status) == ("FAILED", "FAILED")


def test_dvcs_hydra_composition_cannot_empty_params_yaml(project, gapfit, monkeypatch):
    before = (project / "params.yaml").read_text()
    with (project / ".dvc/config").open("a") as config:
        config.write("[hydra]\n    enabled = true\n")
    assert "hydra.enabled false" in call("dvc", "exp", "run", cwd=project, status=255).stderr
    assert (project / "params.yaml").read_text() == before
    (project / "params.yaml").write_text("{}\n")  # as it leaves an older project
    monkeypatch.chdir(project)
    assert "hydra.enabled false" in gapfit("run", status=2).err


def test_a_wrong_target_leaves_no_project(gapfit, tmp_path):
    clinic().to_csv(tmp_path / "clinic.csv", index=False)
    printed = gapfit(
        "init", tmp_path / "new", tmp_path / "clinic.csv", "--target", "outcom", status=2
    )
    assert '"outcome"' in printed.err
    assert not (tmp_path / "new").exists()
