import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from gapfit.pipeline.out_folder import claim
from gapfit.pipeline.params import study_key
from gapfit.study.settings import Settings
from gapfit.support.errors import InputError
from tests.helpers import ROOT, call
from tests.pipeline.faults.kit import STUDY, SWEEP, leaderboard, outcomes


def publish(out, text):
    with claim(out, Path("runs"), "key") as folder, folder.publishing() as draft:
        (draft / "model").mkdir()
        for name in ("leaderboard.csv", "model/theta.csv"):
            (draft / name).write_text(text)


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and ".gapfit" not in path.parts]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_changed_data_or_parameters_are_never_served_an_old_result(folder, gapfit):
    out = folder / "out"
    gapfit(*SWEEP, "--out", "out")
    before, jobs = leaderboard(out), outcomes(out)

    assert "Skipping 1 finished job of 2" in gapfit(*SWEEP, "train.l2=1,5", "--out", "out")
    assert sorted(pd.read_csv("out/leaderboard.csv")["train.l2"]) == [1, 5]
    assert jobs.items() < outcomes(out).items()

    table = pd.read_csv("clinic.csv")
    table.loc[0, "pulse"] = 140
    table.to_csv("clinic.csv", index=False)
    assert "Skipping" not in gapfit(*SWEEP, "--out", "out")
    assert leaderboard(out) != before


@pytest.mark.parametrize("key", ["impute.custom", "evaluate.baselines"])
def test_a_change_to_the_users_code_changes_a_jobs_fingerprint(folder, monkeypatch, key):
    monkeypatch.setattr(sys, "path", [*sys.path, str(folder)])
    settings = Settings().updated({key: {"own": {"_target_": "unseen_module.Own"}}})
    keys = set()
    for text in ("Own = 1", "Own = 2", "Own = 1"):
        Path("unseen_module.py").write_text(text)
        keys.add(study_key(settings, "data"))
    assert len(keys) == 2


def test_changed_code_changes_every_fingerprint(tmp_path):
    shutil.copytree(ROOT / "src/gapfit", tmp_path / "gapfit", ignore=lambda *_: ["__pycache__"])
    script = "from gapfit.pipeline.project import fingerprint; print(fingerprint('a job'))"

    def fingerprint():
        return call(sys.executable, "-c", script, cwd=tmp_path).stdout

    before = fingerprint()
    assert fingerprint() == before
    with (tmp_path / "gapfit/logistic/newton.py").open("a") as source:
        source.write("STEP = 2\n")
    assert fingerprint() != before


@pytest.mark.parametrize("name", ["report.html", "model/mine.txt", "figures"])
def test_a_file_of_the_users_is_not_overwritten(folder, gapfit, name):
    mine = folder / "out" / name
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    assert "was not written by" in gapfit(*STUDY, "--out", "out", status=2)
    assert contents(folder / "out") == {name: "mine"}
    assert not (folder / "out/.gapfit").exists()


def test_out_cannot_be_a_file(folder, gapfit):
    assert "is a file" in gapfit(*STUDY, "--out", "clinic.csv", status=2)


def test_own_outputs_are_replaced_and_other_files_left(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    publish(tmp_path, "old")
    publish(tmp_path, "new")
    expected = {"notes.txt": "mine", "leaderboard.csv": "new", "model/theta.csv": "new"}
    assert contents(tmp_path) == expected


@pytest.mark.parametrize("name", ["leaderboard.csv", "model/added.txt"])
def test_an_edit_among_the_outputs_is_kept(tmp_path, name):
    publish(tmp_path, "old")
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="has been changed"):
        publish(tmp_path, "new")
    assert contents(tmp_path) == before


def test_outputs_that_are_cut_short_never_appear(tmp_path):
    publish(tmp_path, "old")
    with (
        pytest.raises(KeyboardInterrupt),
        claim(tmp_path, Path("runs"), "key") as folder,
        folder.publishing() as draft,
    ):
        (draft / "leaderboard.csv").write_text("ne")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"leaderboard.csv": "old", "model/theta.csv": "old"}


def test_a_folder_serves_one_run_at_a_time(folder, gapfit):
    with claim(Path("out"), Path("runs"), "key"):
        assert "Another gapfit run is using out" in gapfit(*STUDY, "--out", "out", status=2)
