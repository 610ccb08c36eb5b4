import shutil

import pytest

from gapfit.cli import main
from tests.conftest import work_in


@pytest.fixture(scope="module")
def workplace(tmp_path_factory, empty_store):
    """A working folder outside any project. A module's tests share its MLflow store."""
    folder = tmp_path_factory.mktemp("workplace")
    shutil.copy(empty_store, folder)
    with pytest.MonkeyPatch.context() as patch:
        work_in(folder, patch)
        yield folder


@pytest.fixture
def gapfit(workplace, capsys):
    def run(*arguments, status=0):
        ended = main(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert ended == status, printed.err
        return printed

    return run
