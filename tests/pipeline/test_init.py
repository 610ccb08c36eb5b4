import shutil

from ruamel.yaml import YAML

from gapfit.pipeline.params import read_params
from tests.helpers import QUICK, call, clinic


def test_a_new_project_studies_the_users_table(gapfit, tmp_path):
    clinic().to_csv(tmp_path / "clinic.csv", index=False)
    (tmp_path / ".gitignore").write_text("mine")
    gapfit("init", tmp_path, tmp_path / "clinic.csv", "--target", "outcome", *QUICK)
    assert read_params(tmp_path).data.source == "clinic.csv"
    assert (tmp_path / ".gitignore").read_text().startswith("mine\n")
    stages = YAML(typ="safe").load(tmp_path / "dvc.yaml")["stages"]
    assert "data/links" in stages["train"]["deps"]  # through which an upgrade reruns it
    assert "10 candidates" in call("dvc", "repro", cwd=tmp_path).stdout
    assert "exists already" in gapfit("init", tmp_path, status=2).err


def test_a_table_that_is_late_moved_or_copied_is_still_followed(gapfit, tmp_path, monkeypatch):
    def repro(folder, status=0):
        result = call("dvc", "repro", cwd=tmp_path / folder / "study", status=status)
        return result.stdout + result.stderr

    (tmp_path / "a").mkdir()
    clinic().to_csv(tmp_path / "a/clinic.csv", index=False)
    monkeypatch.chdir(tmp_path)
    gapfit("init", "a/study", "a/clinic.csv", "--target", "outcome", "impute.method=mean", *QUICK)
    (tmp_path / "a").rename(tmp_path / "b")
    table = tmp_path / "b/clinic.csv"
    table.unlink()
    assert "There is no file" in repro("b", status=255)
    clinic(140).to_csv(table, index=False)
    assert "140 rows" in repro("b")
    assert (tmp_path / "b/study/data/links/source").samefile(table)

    shutil.copytree(tmp_path / "b", tmp_path / "c")  # files in place of links, as zip leaves them
    clinic(120).to_csv(tmp_path / "c/clinic.csv", index=False)
    assert "The results are out of date" in repro("c", status=255)
    assert "120 rows" in repro("c")


def test_a_wrong_target_leaves_no_project(gapfit, tmp_path):
    clinic().to_csv(tmp_path / "clinic.csv", index=False)
    printed = gapfit(
        "init", tmp_path / "new", tmp_path / "clinic.csv", "--target", "outcom", status=2
    )
    assert '"outcome"' in printed.err
    assert not (tmp_path / "new").exists()
