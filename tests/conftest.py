import os
import shutil

import pandas as pd
import pytest
from hypothesis import settings

from gapfit.datasets.load import load
from gapfit.pipeline.tracking.store import ENVIRONMENT, connect
from gapfit.support.keys import parse
from gapfit.tables.load import from_frame
from gapfit.tables.settings import DataSettings

os.environ.update(ENVIRONMENT, GAPFIT_OFFLINE="1")

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """An mlflow.db to copy, because creating one takes seconds."""
    folder = tmp_path_factory.mktemp("store")
    with pytest.MonkeyPatch.context() as patch:
        work_in(folder, patch)
        connect()
    return folder / "mlflow.db"


def work_in(folder, patch):
    patch.chdir(folder)
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_NAME", "DVC_ROOT", "DVC_EXP_NAME"):
        patch.delenv(name, raising=False)


@pytest.fixture
def typed():
    """Data from a path, a built-in name or a frame."""

    def typed(source, target="outcome", test=None, **keys):
        keys["target"] = target
        if isinstance(source, pd.DataFrame):
            return from_frame(source, parse(DataSettings, keys), test)
        keys |= {"source": str(source), "test_source": test and str(test)}
        return load(parse(DataSettings, keys))

    return typed


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # Without one on the PATH, Playwright looks for its own.
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=path)
