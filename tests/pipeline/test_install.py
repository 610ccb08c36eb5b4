"""gapfit as users install it: in a new environment, away from the checkout."""

import os
import sys

import pandas as pd
import pytest

from tests.helpers import ROOT, call, clinic

pytestmark = pytest.mark.wheel


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_gapfit_runs_and_makes_a_working_project(origin, tmp_path):
    uv, environment = os.environ.get("UV", "uv"), tmp_path / "environment"
    package = f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        call(uv, "build", "--out-dir", tmp_path, ROOT, cwd=tmp_path)
        (package,) = tmp_path.glob("*.whl")
    call(uv, "venv", "--python", sys.executable, environment, cwd=tmp_path)
    pins = "--constraint", ROOT / "requirements.lock", "--compile-bytecode"
    call(uv, "pip", "install", "--python", environment, *pins, package, cwd=tmp_path)
    env = {"PATH": f"{environment / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    home = call("python", "-c", "import gapfit; print(gapfit.__file__)", cwd=tmp_path, env=env)
    assert home.stdout.startswith(str(environment))

    assert "Expect " in call("gapfit", "run", "experiment=outcomes", cwd=tmp_path, env=env).stdout
    table, project = tmp_path / "my ${x}, é.csv", tmp_path / "study"
    clinic().to_csv(table, index=False)
    call("gapfit", "init", project, table, "--target", "outcome", cwd=tmp_path, env=env)
    for rows in (150, 120):
        clinic(rows).to_csv(table, index=False)
        call("dvc", "repro", cwd=project, env=env)
        assert pd.read_csv(project / "reports/leaderboard.csv")["rows_used"].max() == rows
