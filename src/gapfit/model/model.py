"""The chosen candidate as a model of raw rows, and its folder of JSON and plain arrays."""

import hashlib
import json
import warnings
import zipfile
import zlib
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
from gapfit.study.records import Encoding
from gapfit.study.scoring.metrics import decide
from gapfit.support import archive
from gapfit.support.arrays import Floats, Ints
from gapfit.support.errors import InputError
from gapfit.support.threads import for_pieces, one_blas_thread
from gapfit.tables.columns import encode as raw
from gapfit.tables.table import Schema
from gapfit.terms.design import encode

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Model:
    """Scores raw rows: columns in any order, extra columns, gaps anywhere, unseen levels."""

    schema: Schema
    method: str
    filler: Any  # the BaseFiller of `method`
    encoding: Encoding
    theta: Floats
    threshold: float

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, in the order of `predict_proba`'s columns."""
        return raw.class_values(self.schema)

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
            x = encode(self.encoding, values[rows], filler.fill(values[rows]))
            return log_probabilities(scores(x, self.theta))

        return np.vstack(for_pieces(piece, len(values), self.theta.shape[1]))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write model.json and arrays.npz, which `load_model` reads."""
        folder = Path(folder).expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        tree, arrays = archive.split(self)
        np.savez(folder / "arrays.npz", allow_pickle=False, **arrays)
        head = {"format_version": FORMAT_VERSION, "checksum": _checksum(tree, arrays)}
        text = json.dumps(head | {"model": tree}, indent=1, ensure_ascii=False)
        (folder / "model.json").write_bytes(f"{text}\n".encode())

    def _values(self, rows: pd.DataFrame | ArrayLike) -> Floats:
        values, findings = raw.encode(self.schema, as_frame(rows))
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


def prediction_table(schema: Schema, log_p: Floats, threshold: float) -> pd.DataFrame:
    predicted = decide(log_p, schema.positive, threshold)
    table = pd.DataFrame(np.exp(log_p), columns=[f"p_{name}" for name in schema.classes])
    table.insert(0, "prediction", class_names(schema, predicted))
    return table


def class_names(schema: Schema, labels: Ints) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(labels, pd.Index(schema.classes)))


def load_model(folder: str | PathLike[str]) -> Model:
    """Open the `model` folder of a study. It holds no code, so opening it runs none."""
    folder = Path(folder).expanduser()
    if not (folder / "model.json").is_file():
        hint = f"Did you mean {folder / 'model'}?" if (folder / "model").is_dir() else _WHERE
        raise InputError(f"{folder} holds no model: it has no model.json. {hint}")
    try:
        saved = json.loads((folder / "model.json").read_bytes())
        if saved["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} holds a model of format version {saved['format_version']}, but this "
                f"gapfit reads up to version {FORMAT_VERSION}. Upgrade gapfit."
            )
        with np.load(folder / "arrays.npz", allow_pickle=False) as file:
            tree, arrays = saved["model"], dict(file)
        if _checksum(tree, arrays) != saved["checksum"]:
            raise ValueError("its contents do not match their checksum")
        filler = archive.join(strategy(tree["method"]).Filler, tree["filler"], arrays)
        return archive.join(Model, tree | {"filler": filler}, arrays)
    except InputError:
        raise
    except (
        OSError,
        EOFError,
        ValueError,
        LookupError,
        TypeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(
            f"The model in {folder} is damaged ({error}). Copy it again, or rerun its study."
        ) from None


_WHERE = "Give the model folder of a study, such as reports/model."


def _checksum(tree: Any, arrays: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(tree, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].shape}{arrays[name].dtype.str}".encode())
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
