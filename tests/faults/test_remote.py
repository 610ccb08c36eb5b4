from gapfit.pipeline.dvc.init import init
from gapfit.study.settings import Settings
from tests.helpers import call

SMALLEST = {
    **{"impute.method": "mean", "train.solver": "newton", "inference.imputations": 0},
    **{"split.folds": 3, "split.repeats": 1, "evaluate.boosting": False},
}


def reports(project):
    files = [path for path in (project / "reports").rglob("*") if path.is_file()]
    return {path.relative_to(project).as_posix(): path.read_bytes() for path in files}


def test_a_fresh_clone_pulls_the_model_and_report_without_recomputing(tmp_path):
    project, clone = tmp_path / "project", tmp_path / "clone"
    init(project, Settings().updated(SMALLEST))
    with (project / ".dvc/config").open("a") as config:
        config.write(f"    remote = team\n['remote \"team\"']\n    url = {tmp_path / 'remote'}\n")
    call("dvc", "repro", "evaluate", cwd=project)
    call("dvc", "push", cwd=project)
    call("git", "add", ".", cwd=project)
    call("git", "commit", "--message", "Run the study", cwd=project)

    call("git", "clone", project, clone, cwd=tmp_path)
    call("dvc", "pull", cwd=clone)

    assert {"reports/report.html", "reports/model/model.json"} < reports(clone).keys()
    assert reports(clone) == reports(project)
    printed = call("dvc", "repro", "evaluate", cwd=clone).stdout
    for stage in ("prepare", "impute", "train", "evaluate"):
        assert f"Stage '{stage}' didn't change" in printed
