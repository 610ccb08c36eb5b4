"""The tutorial's own commands give what it quotes and claims.

`python -m tests.test_tutorial` rewrites the page's quotes and its picture from a new run.
"""

import io
import os
import re
import runpy
import shlex
import shutil
import tempfile
from contextlib import chdir, redirect_stdout
from difflib import SequenceMatcher
from pathlib import Path

import pandas as pd
import pytest

from gapfit.cli import main
from tests.conftest import work_in
from tests.helpers import ROOT

PAGE = ROOT / "docs/tutorial.md"
PICTURE, FIGURE = ROOT / "docs/images/tutorial-temperature.svg", "study/figures/shape_1.svg"
NUMBER = re.compile(r"\d+(?:\.\d+)?")


def run(language, code):
    with redirect_stdout(io.StringIO()) as printed:
        if language == "python":
            exec(code, {})
        elif (words := shlex.split(code))[0] == "python":
            runpy.run_path(ROOT / words[1].removeprefix("../gapfit/"))
        else:
            assert words[0] == "gapfit" and main(words[1:]) == 0
    return printed.getvalue()


def follow_the_page():
    """Each paragraph of output that it quotes, with the likest one that was really printed."""
    pairs, printed = [], ""
    for language, block in re.findall(r"```(\w+)\n(.*?)\n```", PAGE.read_text("utf-8"), re.DOTALL):
        if language != "text":
            printed = run(language, block)
            continue
        for quoted in block.split("\n\n"):
            real = max(printed.rstrip().split("\n\n"), key=lambda text: likeness(quoted, text))
            pairs.append((quoted, real))
    return pairs


def likeness(one, other):
    """Of their words, from 0 to 1. All numbers count as the same word."""
    words = (NUMBER.sub("0", text).split() for text in (one, other))
    return SequenceMatcher(None, *words, autojunk=False).ratio()


@pytest.fixture(scope="module")
def followed(tmp_path_factory, empty_store):
    folder = tmp_path_factory.mktemp("tutorial")
    shutil.copy(empty_store, folder)
    with pytest.MonkeyPatch.context() as patch:
        work_in(folder, patch)
        yield follow_the_page()


def test_the_quotes_are_what_the_commands_print(followed):
    assert len(followed) == 7
    for quoted, real in followed:
        assert likeness(quoted, real) > 0.9, f"Run `python -m {__name__}`. It now prints:\n{real}"
        ours, theirs = (list(map(float, NUMBER.findall(text)[:3])) for text in (quoted, real))
        assert ours == pytest.approx(theirs, rel=0.1, abs=0.03)


def test_what_the_prose_claims_is_so(followed):
    printed = " ".join(word for _, real in followed for word in real.split())
    assert "gaps: 999" in printed and "patient group" in printed
    pooled = {line.split()[0]: line.split()[2:] for line in followed[4][1].splitlines()}
    for term, truth in ("lactate", 1.5), ("age", 0.04):
        assert float(pooled[term][0]) <= truth <= float(pooled[term][1])
    assert "temperature" in Path("risk.html").read_text("utf-8")
    assert "too high in next_year.csv" in printed
    assert "temperature" in Path(FIGURE).read_text("utf-8")
    patient = pd.read_csv("today.csv", index_col="patient").loc["P0811"]
    assert set(patient.index[patient.isna()]) == {"lactate", "temperature"}
    scored = pd.read_csv("scored.csv", index_col="patient")
    assert (scored["prediction"] == "admitted").equals(scored["p_admitted"] >= 0.2)
    assert scored.loc["P0811", "p_admitted"] < 0.2 < scored.loc["P0811", "p_high"] / 2
    assert scored.loc["P0811", "measure_next"] == "temperature"


if __name__ == "__main__":
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        page = PAGE.read_text("utf-8")
        for quoted, real in follow_the_page():
            page = page.replace(quoted, real)
        PAGE.write_text(page, "utf-8")
        shutil.copy(FIGURE, PICTURE)
