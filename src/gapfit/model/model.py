"""The chosen candidate as a model of raw rows."""

import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.api.types import is_list_like

from gapfit.impute.contract import BaseFiller, strategy
from gapfit.logistic.objective import log_probabilities, scores
from gapfit.model import storage
from gapfit.model.classifier import FittedClassifier
from gapfit.model.predictions import decide, prediction_table, toward_positive
from gapfit.model.promise import Promise
from gapfit.model.tables import coefficients, significant
from gapfit.model.transform import places_in, put_back
from gapfit.support import archive
from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints
from gapfit.support.errors import InputError
from gapfit.support.spreadsheet import to_csv
from gapfit.support.threads import for_pieces, one_blas_thread
from gapfit.support.words import counted
from gapfit.tables.columns.encode import class_values, frame_values
from gapfit.tables.table import Schema
from gapfit.terms.contract import Rows
from gapfit.terms.design import Design


@dataclass(frozen=True, eq=False, repr=False)
class Model(FittedClassifier):
    """Scores raw rows: columns in any order, extra columns, gaps anywhere, unseen levels."""

    schema: Schema = saved("schema")  # of just the columns that it needs
    method: str = saved("strategy")
    filler: Any = saved("filler")  # the BaseFiller of `method`
    design: Design = saved("design")
    theta: Floats = saved("theta")
    threshold: float = saved("threshold")
    promise: Promise | None = saved("promise", None)
    recalibrated_from: str = saved("recalibrated_from", "")  # that model's digest
    # Whether `classes_` is sorted as scikit-learn expects, with "Yes" before "no".
    sorts_classes: bool = saved("sorts_classes", False)

    @classmethod
    def build(
        cls,
        schema: Schema,
        method: str,
        filler: BaseFiller,
        design: Design,
        theta: Floats,
        threshold: float,
        values: Floats,
        promise: Promise,
    ) -> Self:
        """`values` are the training rows, with their gaps, in the columns of `schema`."""
        return cls(schema, method, filler, design, theta, threshold, promise, sorts_classes=True)

    def __repr__(self) -> str:
        return f"<Model of {self.schema.target!r} from {counted(len(self.columns), 'column')}>"

    @property
    def columns(self) -> tuple[str, ...]:
        """The predictors that new rows must have."""
        return tuple(column.name for column in self.schema.columns)

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, in the order of `predict_proba`'s columns."""
        return class_values(self.schema)[self._class_order]

    @property
    def digest(self) -> str:
        """Tells this model from others, and stays the same in any format of its folder."""
        names = self.columns, self.schema.classes, self.method, self.threshold
        return sha256(json.dumps(names).encode() + self.theta.astype("<f8").tobytes()).hexdigest()

    def predict(self, rows: pd.DataFrame | ArrayLike) -> NDArray[Any]:
        """The predicted class of each row."""
        log_p = self.log_proba(self._values(rows))
        return class_values(self.schema)[decide(log_p, self.schema.positive, self.threshold)]

    def predict_proba(self, rows: pd.DataFrame | ArrayLike) -> Floats:
        """A row of probabilities for each row, with a column for each of `classes_`."""
        return np.exp(self.log_proba(self._values(rows)).take(self._class_order, axis=1))

    def decision_function(self, rows: pd.DataFrame | ArrayLike) -> Floats:
        """The log odds of `classes_[1]` or, with more classes, each one's log probability."""
        log_p = self.log_proba(self._values(rows)).take(self._class_order, axis=1)
        return log_p[:, 1] - log_p[:, 0] if log_p.shape[1] == 2 else log_p

    def predict_table(self, rows: pd.DataFrame | ArrayLike) -> pd.DataFrame:
        """The columns that `gapfit predict` writes: prediction, p_<class>..."""
        return prediction_table(self.schema, self.log_proba(self._values(rows)), self.threshold)

    @one_blas_thread()
    def transform(self, rows: pd.DataFrame | ArrayLike) -> pd.DataFrame:
        """A copy of the rows in which each cell that the model takes for a gap holds its fill."""
        frame = as_frame(rows).copy()
        values = self._values(frame)
        filled = self.filler.fill(values)
        for j, place in enumerate(places_in(self.schema, frame)):
            gaps = np.flatnonzero(np.isnan(values[:, j]))
            cells = put_back(frame.iloc[:, place], self.schema.columns[j], gaps, filled[gaps, j])
            frame.isetitem(place, cells)  # type: ignore[arg-type]
        return frame

    @one_blas_thread()
    def log_proba(self, values: Floats) -> Floats:
        """Of rows that are typed by the schema already, and in the order of its classes."""
        filler: BaseFiller = self.filler

        def piece(rows: slice) -> Floats:
            x = self.design.matrix(Rows(values[rows], filler.fill(values[rows])))
            return log_probabilities(scores(x, self.theta))

        return np.vstack(for_pieces(piece, len(values), self.theta.shape[1]))

    def narrow(self, values: Floats, schema: Schema) -> Floats:
        """The model's own columns of `values`, which has all those of `schema`."""
        places = {column.name: place for place, column in enumerate(schema.columns)}
        return values.take([places[name] for name in self.columns], axis=1)

    def recalibrated(self, intercepts: ArrayLike, slope: float, promise: Promise) -> Self:
        """A copy whose scores are intercept + slope × this model's.

        Two classes have one score, the positive class's log odds; more have one each.
        """
        theta = slope * self.theta
        theta[:, 0] += toward_positive(self.schema) * np.ravel(intercepts)
        return replace(self, theta=theta, promise=promise, recalibrated_from=self.digest)

    def coefficients(self) -> pd.DataFrame:
        """θ in the user's units, and as `effect`: per spread of a number, or per level or flag."""
        return coefficients(self.schema, self.design, self.theta)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the folder that `load_model` reads."""
        folder = Path(folder).expanduser()
        storage.write(self, self.digest, folder)
        (folder / "theta.csv").write_bytes(to_csv(significant(self.coefficients())))

    @property
    def _class_order(self) -> Ints:
        classes = class_values(self.schema)
        return np.argsort(classes) if self.sorts_classes else np.arange(len(classes))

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
