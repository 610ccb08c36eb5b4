import shutil

import pytest

from gapfit.cli import main
from tests.conftest import work_in
from tests.helpers import clinic


@pytest.fixture
def folder(tmp_path, monkeypatch, empty_store):
    """The working folder, with a table and a store that has no runs."""
    folder = tmp_path / "study"
    folder.mkdir()
    work_in(folder, monkeypatch)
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
