import pytest

from gapfit.cli import main


@pytest.fixture(scope="module")
def workplace(tmp_path_factory):
    """A working folder outside any project. A module's tests share its MLflow store."""
    folder = tmp_path_factory.mktemp("workplace")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield folder


@pytest.fixture
def gapfit(workplace, capsys):
    def run(*arguments, status=0):
        ended = main(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert ended == status, printed.err
        return printed

    return run
