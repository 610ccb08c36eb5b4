import os
import shutil

import pytest

from gapfit.cli import main
from gapfit.pipeline.tracking.store import connect
from tests.helpers import clinic


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    with pytest.MonkeyPatch.context() as patch:
        _work_in(folder, patch)
        connect()
    return folder / "mlflow.db"


@pytest.fixture
def folder(tmp_path, monkeypatch, empty_store):
    """The working folder, with a table and a store that has no runs."""
    folder = tmp_path / "study"
    folder.mkdir()
    _work_in(folder, monkeypatch)
    clinic(rows=60)[["pulse", "weight", "outcome"]].to_csv("clinic.csv", index=False)
    shutil.copy(empty_store, folder)
    return folder


@pytest.fixture
def gapfit(capsys):
    """Run the command in this process, check how it ended, and return all that it printed."""

    def run(*arguments, status=0):
        ended_with = main(arguments)
        printed = "".join(capsys.readouterr())
        assert ended_with == status, printed
        return printed

    return run


def _work_in(folder, patch):
    patch.chdir(folder)
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_NAME", "DVC_ROOT"):
        if name in os.environ:
            patch.delenv(name)
