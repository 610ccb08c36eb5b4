from functools import cache

import pytest

from gapfit import compare
from tests.helpers import QUICK_KEYS, clinic


@pytest.fixture(scope="session")
def model_of():
    """The model that these keys give on the simulated clinic."""

    @cache
    def build(classes=("no", "yes"), **keys):
        keys = {"method": "mean", "indicator": False, "l2": 1, **QUICK_KEYS, **keys}
        return compare(clinic(300, classes=classes), "outcome", **keys).model

    return build
