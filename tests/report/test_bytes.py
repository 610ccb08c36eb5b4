"""DVC hashes the report, so its bytes depend on the study alone."""

import os
import pickle
import subprocess
import sys
from dataclasses import replace

import matplotlib

from gapfit.report.page import write_report

REWRITE = """
import pathlib, pickle
from gapfit.report.page import write_report
write_report(pickle.loads(pathlib.Path("study.pickle").read_bytes()), pathlib.Path("out"))
"""


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_another_process_with_other_habits_writes_the_same_bytes(report, tmp_path):
    written = report("hostile")
    (tmp_path / "study.pickle").write_bytes(pickle.dumps(written.study))
    (tmp_path / "matplotlibrc").write_text("font.family: serif\naxes.xmargin: 0.3\n")
    habits = {"PYTHONHASHSEED": "7", "LC_ALL": "C", "TZ": "Asia/Tokyo"}
    run = subprocess.run(
        [sys.executable, "-c", REWRITE], cwd=tmp_path, env=os.environ | habits, capture_output=True
    )
    assert run.returncode == 0, run.stderr
    assert b"Warning" not in run.stderr
    assert contents(tmp_path / "out") == contents(written.folder)


def test_noise_in_the_last_bits_does_not_show(report, tmp_path):
    def shaken(table):
        return table.assign(**dict((table.select_dtypes(float) * (1 + 1e-14)).items()))

    study = report("horses").study
    choice = replace(
        study.choice,
        strategies=[replace(c, high=c.high * (1 + 1e-14)) for c in study.choice.strategies],
        model=replace(study.model, theta=study.model.theta * (1 + 1e-14)),
    )
    write_report(replace(study, choice=choice, odds_ratios=shaken(study.odds_ratios)), tmp_path)
    assert contents(tmp_path) == contents(report("horses").folder)


def test_matplotlibs_settings_are_left_as_they_were(report, tmp_path):
    with matplotlib.rc_context({"font.size": 33, "svg.fonttype": "path"}):
        write_report(report("diverged").study, tmp_path)
        assert matplotlib.rcParams["font.size"] == 33
        assert matplotlib.rcParams["svg.fonttype"] == "path"
    assert contents(tmp_path) == contents(report("diverged").folder)
