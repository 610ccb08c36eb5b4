"""The chosen candidate as a model of raw rows."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.api.types import is_list_like

from gapfit.impute.contract import BaseFiller, strategy
from gapfit.logistic.objective import log_probabilities, scores
from gapfit.model import storage
from gapfit.model.predictions import decide, prediction_table
from gapfit.support import archive
from gapfit.support.archive import saved
from gapfit.support.arrays import Floats
from gapfit.support.errors import InputError
from gapfit.support.threads import for_pieces, one_blas_thread
from gapfit.tables.columns.encode import class_values, frame_values
from gapfit.tables.table import Schema
from gapfit.terms.contract import Rows
from gapfit.terms.design import Design


@dataclass(frozen=True)
class Model:
    """Scores raw rows: columns in any order, extra columns, gaps anywhere, unseen levels."""

    schema: Schema = saved("schema")
    method: str = saved("strategy")
    filler: Any = saved("filler")  # the BaseFiller of `method`
    design: Design = saved("design")
    theta: Floats = saved("theta")
    threshold: float = saved("threshold")

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, in the order of `predict_proba`'s columns."""
        return class_values(self.schema)

    def predict_proba(self, rows: pd.DataFrame | ArrayLike) -> Floats:
        """A row of probabilities for each row, with a column for each of `classes_`."""
        return np.exp(self.log_proba(self._values(rows)))

    def predict(self, rows: pd.DataFrame | ArrayLike) -> NDArray[Any]:
        """The predicted class of each row."""
        log_p = self.log_proba(self._values(rows))
        return self.classes_[decide(log_p, self.schema.positive, self.threshold)]

    def predict_table(self, rows: pd.DataFrame | ArrayLike) -> pd.DataFrame:
        """The columns that `gapfit predict` writes: prediction, p_<class>..."""
        return prediction_table(self.schema, self.log_proba(self._values(rows)), self.threshold)

    @one_blas_thread()
    def log_proba(self, values: Floats) -> Floats:
        """Of rows that are typed by the schema already."""
        filler: BaseFiller = self.filler

        def piece(rows: slice) -> Floats:
            x = self.design.matrix(Rows(values[rows], filler.fill(values[rows])))
            return log_probabilities(scores(x, self.theta))

        return np.vstack(for_pieces(piece, len(values), self.theta.shape[1]))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write model.json and arrays.npz, which `load_model` reads."""
        storage.write(self, Path(folder).expanduser())

    def _values(self, rows: pd.DataFrame | ArrayLike) -> Floats:
        values, findings = frame_values(self.schema, as_frame(rows))
        for finding in findings:
            warnings.warn(f"{finding.seen} {finding.remedy}", stacklevel=3)
        return values


def as_frame(rows: Any) -> pd.DataFrame:
    """An array's columns are named 1, 2, ..., like those of a file without a header."""
    if isinstance(rows, pd.DataFrame):
        return rows
    if isinstance(rows, str | PathLike):
        raise InputError(f"{rows} is a path, not a table. Open it with gapfit.read_table first.")
    is_record = isinstance(rows, pd.Series) and rows.index.inferred_type == "string"
    is_record |= isinstance(rows, Mapping) and not any(map(is_list_like, rows.values()))
    frame = pd.DataFrame([rows] if is_record else rows)
    if isinstance(frame.columns, pd.RangeIndex):
        frame.columns = pd.Index([str(place + 1) for place in frame.columns])
    return frame


def load_model(folder: str | PathLike[str]) -> Model:
    """Open the `model` folder of a study. It holds no code, so opening it runs none."""
    with storage.opened(Path(folder).expanduser()) as (tree, arrays):
        filler = archive.join(strategy(tree["strategy"]).Filler, tree["filler"], arrays)
        return archive.join(Model, tree | {"filler": filler}, arrays)
