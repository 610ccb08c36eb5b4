"""The chosen candidate as a model of raw rows."""

import json
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.api.types import is_list_like

from gapfit.impute.contract import BaseFiller, strategy
from gapfit.logistic.objective import log_probabilities, scores
from gapfit.model import card, storage
from gapfit.model.classifier import FittedClassifier
from gapfit.model.explain.contributions import Contributions
from gapfit.model.explain.copula import Copula
from gapfit.model.explain.explanation import explanation
from gapfit.model.predictions import decide, prediction_table, toward_positive
from gapfit.model.promise import Promise
from gapfit.model.tables import coefficients, plain_tables
from gapfit.support import archive
from gapfit.support.archive import saved
from gapfit.support.arrays import Floats, Ints, Mask
from gapfit.support.errors import InputError
from gapfit.support.threads import for_pieces, one_blas_thread
from gapfit.support.words import counted
from gapfit.tables.new_rows.align import aligned, predictor_places
from gapfit.tables.new_rows.encode import Encoded, class_values, frame_values, new_rows
from gapfit.tables.read.raw import Raw
from gapfit.tables.table import Schema
from gapfit.tables.write.changes import NewCells, changes_of
from gapfit.tables.write.frames import changed_frame
from gapfit.tables.write.spreadsheet import to_csv
from gapfit.terms.contract import Rows
from gapfit.terms.design import Design

RawRows: TypeAlias = pd.DataFrame | ArrayLike
Names: TypeAlias = Sequence[str] | str


@dataclass(frozen=True, eq=False, repr=False)
class Model(FittedClassifier):
    """Scores raw rows: columns in any order, extra columns, gaps anywhere, unseen levels.

    A batch that lies mostly outside a column's range is refused, unless `allow_shift` names it.
    """

    schema: Schema = saved("schema")  # of just the columns that it needs
    method: str = saved("strategy")
    filler: Any = saved("filler")  # the BaseFiller of `method`
    design: Design = saved("design")
    theta: Floats = saved("theta")
    threshold: float = saved("threshold")
    copula: Copula | None = saved("copula", None)  # for the range that a row's gaps leave open
    promise: Promise | None = saved("promise", None)
    recalibrated_from: str = saved("recalibrated_from", "")  # that model's digest
    # Whether `classes_` is sorted as scikit-learn expects, with "Yes" before "no".
    sorts_classes: bool = saved("sorts_classes", False)
    # The columns of train.rising and train.falling. No fill may depend on them.
    monotone: tuple[int, ...] = saved("monotone", ())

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
    ) -> Self:
        """`values` are the training rows, with their gaps, in the columns of `schema`."""
        copula = Copula.learn(values, Contributions(design, theta).level_ranks(schema))
        fitted = schema, method, filler, design, theta, threshold
        return cls(*fitted, copula=copula, sorts_classes=True)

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

    def predict(self, rows: RawRows, allow_shift: Names = ()) -> NDArray[Any]:
        """The predicted class of each row."""
        log_p = self.log_proba(self._encoded(rows, allow_shift).values)
        return class_values(self.schema)[decide(log_p, self.schema.positive, self.threshold)]

    def predict_proba(self, rows: RawRows, allow_shift: Names = ()) -> Floats:
        """A row of probabilities for each row, with a column for each of `classes_`."""
        log_p = self.log_proba(self._encoded(rows, allow_shift).values)
        return np.exp(log_p.take(self._class_order, axis=1))

    def decision_function(self, rows: RawRows, allow_shift: Names = ()) -> Floats:
        """The log odds of `classes_[1]` or, with more classes, each one's log probability."""
        log_p = self.log_proba(self._encoded(rows, allow_shift).values).take(
            self._class_order, axis=1
        )
        return log_p[:, 1] - log_p[:, 0] if log_p.shape[1] == 2 else log_p

    def predict_table(
        self, rows: RawRows, explain: bool = False, allow_shift: Names = ()
    ) -> pd.DataFrame:
        """The columns that `gapfit predict` writes: prediction, p_<class>..., note.

        `explain` adds reason_1 to reason_3, p_low, p_high and measure_next.
        """
        return self.table_of(self._encoded(rows, allow_shift), explain)

    def explain(self, rows: RawRows, allow_shift: Names = ()) -> pd.DataFrame:
        """What each column or pair adds to a row's score, and the `baseline`, in log odds.

        A row sums to the log odds of the positive class. With more classes, `result[name]` holds
        one class's parts, and the softmax of their sums gives the probabilities.
        """
        frame = as_frame(rows)
        values, contributions = self._encoded(frame, allow_shift).values, self._contributions
        parts = contributions.of(Rows(values, self.filled(values)))
        return contributions.frame(self.schema, parts).set_axis(frame.index)

    def transform(self, rows: RawRows, allow_shift: Names = ()) -> pd.DataFrame:
        """A copy of the rows in which each cell that the model takes for a gap holds its fill."""
        frame = as_frame(rows)
        values = self._encoded(frame, allow_shift).values
        raw = aligned(self.schema, new_rows(self.schema, frame, "The data frame"))
        changes = changes_of(raw, self.fills(raw, values, np.isnan(values)))
        return changed_frame(frame, changes, is_exact=True)

    def fills(self, raw: Raw, values: Floats, is_gap: Mask) -> list[NewCells]:
        """What goes into these gaps, for each column, of `aligned` rows that have these values."""
        names = (raw.names[place] for place in predictor_places(self.schema, raw))
        columns = zip(self.schema.columns, names, self.filled(values).T, is_gap.T, strict=True)
        return [
            NewCells(replace(own, name=name), np.flatnonzero(gaps), own.untamed(cells[gaps]), None)
            for own, name, cells, gaps in columns
        ]

    def log_proba(self, values: Floats) -> Floats:
        """Of rows that are typed by the schema already, and in the order of its classes."""

        def piece(rows: slice) -> Floats:
            return self._log_proba(Rows(values[rows], self.filled(values[rows])))

        return self._by_piece(piece, len(values))

    def table_of(self, encoded: Encoded, explain: bool = False) -> pd.DataFrame:
        """`predict_table`, of rows that are typed already."""
        values, notes = encoded.values, encoded.notes()
        if not explain:
            table = prediction_table(self.schema, self.log_proba(values), self.threshold)
            return table.assign(note=notes)
        rows = Rows(values, self.filled(values))
        log_p = self._by_piece(lambda part: self._log_proba(rows.take(part)), len(values))
        reasons = explanation(self.schema, self._contributions, self.copula, rows, log_p)
        return prediction_table(self.schema, log_p, self.threshold).join(reasons).assign(note=notes)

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

    def save(self, folder: str | PathLike[str], study: Sequence[str] = ()) -> None:
        """Write the folder that `load_model` reads. `study` holds more sections for its card."""
        tables = plain_tables(self.schema, self.filler, self.design, self.theta)
        sections = [
            card.opening(self.schema, self.threshold, self.digest, self.recalibrated_from),
            *([card.expected(self.promise)] if self.promise else []),
            card.predictors(self.schema, self.filler, self.design),
            *study,
            card.elsewhere(self.schema, self.filler, self.design, self.monotone),
        ]
        files = {name: None if table is None else to_csv(table) for name, table in tables.items()}
        files["card.md"] = "\n".join(sections).encode()
        storage.write(self, self.digest, files, Path(folder).expanduser())

    @one_blas_thread()
    def filled(self, values: Floats) -> Floats:
        filler: BaseFiller = self.filler
        return filler.fill_without(values, list(self.monotone))

    def _log_proba(self, rows: Rows) -> Floats:
        return log_probabilities(scores(self.design.matrix(rows), self.theta))

    @one_blas_thread()
    def _by_piece(self, work: Callable[[slice], Floats], rows: int) -> Floats:
        return np.vstack(for_pieces(work, rows, self.theta.shape[1]))

    @property
    def _contributions(self) -> Contributions:
        return Contributions(self.design, toward_positive(self.schema) * self.theta)

    @property
    def _class_order(self) -> Ints:
        classes = class_values(self.schema)
        return np.argsort(classes) if self.sorts_classes else np.arange(len(classes))

    def _encoded(self, rows: RawRows, allow_shift: Names) -> Encoded:
        encoded = frame_values(self.schema, as_frame(rows), allow_shift)
        for finding in encoded.findings:
            warnings.warn(finding.in_terminal, stacklevel=3)
        return encoded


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
