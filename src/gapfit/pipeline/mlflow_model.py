"""What MLflow loads: logged models name `_load_pyfunc` here or in their copy, and hold no pickle.

MLflow's server parses CSV with pandas, and offers a model no say in that, so its parser is
replaced for this model's requests. tests/pipeline/test_served_model.py fails if it moves.
"""

import sys
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from gapfit.model.model import Model, load_model
from gapfit.support.errors import InputError
from gapfit.tables.cells.text import Text
from gapfit.tables.load import expected_of
from gapfit.tables.new_rows.align import aligned, predictor_places
from gapfit.tables.new_rows.encode import class_values
from gapfit.tables.read.rows import cases_only
from gapfit.tables.read.source import Source
from gapfit.tables.read.text.delimited import read_delimited
from gapfit.tables.read.text.dialect import TextFile
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import Schema


@dataclass(frozen=True)
class ServedModel:
    model: Model
    folder: str

    def predict(self, rows: pd.DataFrame, params: object = None) -> pd.DataFrame:
        """The columns of `gapfit predict`, with the classes in the type that the target had."""
        table = self.model.predict_table(rows)
        classes = class_values(self.model.schema)
        predicted = classes[table["prediction"].cat.codes.to_numpy()]
        return table.assign(prediction=predicted, note=table["note"].astype(object))

    def get_raw_model(self) -> Any:
        """The installed gapfit's, if there is one: its functions know only their own classes."""
        installed = find_spec("gapfit")
        return import_module("gapfit").load_model(self.folder) if installed else self.model


def _load_pyfunc(folder: str) -> ServedModel:
    model = load_model(folder)
    if server := sys.modules.get("mlflow.pyfunc.scoring_server"):
        parser = partial(_parse_csv, model.schema, server.parse_csv_input)
        server.parse_csv_input = parser  # type: ignore[attr-defined]
    return ServedModel(model, folder)


def _parse_csv(own: Schema, otherwise: Any, csv_input: IO[str], schema: Any = None) -> Any:
    """`schema` is the signature of the model that is asked, which may be another."""
    from mlflow import MlflowException

    if not schema or not {column.name for column in own.columns} <= set(schema.input_names()):
        return otherwise(csv_input, schema)
    try:
        return _predictors(own, csv_input.read().encode())
    except InputError as error:
        raise MlflowException.invalid_parameter_value(str(error)) from None


def _predictors(schema: Schema, content: bytes) -> pd.DataFrame:
    """Read as `gapfit predict` reads a file, and named as the signature demands."""
    source = Source("The request", ".csv", len(content), partial(pa.BufferReader, content))
    expected = replace(expected_of(schema), keeps_bare_rows=True)
    raw = read_delimited(TextFile(source, "utf-8"), DataSettings(), expected)
    raw, columns = aligned(schema, cases_only(raw, expected)), {}
    for column, place in zip(schema.columns, predictor_places(schema, raw), strict=True):
        cells: Any = raw.columns[place]
        is_text = isinstance(cells, Text)
        columns[column.name] = pd.array(cells.words, "str").take(cells.codes) if is_text else cells
    return pd.DataFrame(columns)
