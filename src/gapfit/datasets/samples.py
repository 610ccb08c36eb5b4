"""The rows of the built-in data sets."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gapfit.datasets.builtin import BUILTIN, HORSE_COLUMNS, SHIPPED
from gapfit.datasets.download import DIGESTS, is_intact
from gapfit.support.errors import InputError
from gapfit.tables.read.frames import raw_of_file
from gapfit.tables.read.raw import Raw

ADMISSIONS_TEST_ROWS = [5, 11, 12, 16, 19, 21, 23, 26, 29, 30]


def read_builtin(name: str, downloads: Path | None) -> tuple[Raw, Raw | None]:
    """The training table, and the test table if the set has one."""
    train, test = _frames(BUILTIN[name].origin, downloads or SHIPPED)
    return _raw(train, name), None if test is None else _raw(test, f"{name}'s test table")


def _frames(origin: str, folder: Path) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    if origin == "horses":
        train, test = (_horses(folder / name) for name in DIGESTS)
        return train, test
    if origin == "admissions":
        frame = pd.read_csv(SHIPPED / "admissions.csv")
        is_test = (frame.index + 1).isin(ADMISSIONS_TEST_ROWS)
        return frame[~is_test], frame[is_test]

    # Only the flowers need scikit-learn, which is slow to import.
    from sklearn.datasets import load_iris
    from sklearn.model_selection import train_test_split

    iris = load_iris()
    names = ["sepal_length", "sepal_width", "petal_length", "petal_width"]
    frame = pd.DataFrame(iris.data, columns=names).assign(species=iris.target_names[iris.target])
    if origin == "iris":
        return frame, None
    pair = frame[:100].drop(columns=names[2:])
    train, test = train_test_split(pair, test_size=0.3, random_state=0)
    return train, test


def _horses(path: Path) -> pd.DataFrame:
    if not path.is_file() or not is_intact(path.name, path.read_bytes()):
        raise InputError(
            f"{path} is missing, or is not the published file. Run the download stage again. To "
            "study a changed copy, give its path as data.source."
        )
    return pd.read_csv(path, sep=r"\s+", names=list(HORSE_COLUMNS), na_values="?")


def _raw(frame: pd.DataFrame, source: str) -> Raw:
    return replace(raw_of_file(frame, source), rows=np.asarray(frame.index + 1, np.int64))
