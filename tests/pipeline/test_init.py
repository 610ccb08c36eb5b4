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


def test_a_wrong_target_leaves_no_project(gapfit, tmp_path):
    clinic().to_csv(tmp_path / "clinic.csv", index=False)
    printed = gapfit(
        "init", tmp_path / "new", tmp_path / "clinic.csv", "--target", "outcom", status=2
    )
    assert '"outcome"' in printed.err
    assert not (tmp_path / "new").exists()
