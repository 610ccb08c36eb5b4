"""What MLflow loads: logged models name `_load_pyfunc` here, and hold no pickle.

MLflow's server parses CSV with pandas, and offers a model no say in that. Where pandas would
misread a level, the parser is replaced. tests/pipeline/test_served_model.py fails if it moves.
"""

import io
import sys
from dataclasses import dataclass
from typing import IO

import pandas as pd

from gapfit.model.model import Model, load_model
from gapfit.tables.cells.spelling import level_key, level_keys
from gapfit.tables.new_rows.encode import class_values
from gapfit.tables.table import Column


@dataclass(frozen=True)
class ServedModel:
    model: Model

    def predict(self, rows: pd.DataFrame, params: object = None) -> pd.DataFrame:
        """The columns of `gapfit predict`, with the classes in the type that the target had."""
        table = self.model.predict_table(rows)
        classes = class_values(self.model.schema)
        predicted = classes[table["prediction"].cat.codes.to_numpy()]
        return table.assign(prediction=predicted, note=table["note"].astype(object))

    def get_raw_model(self) -> Model:
        return self.model


def _load_pyfunc(folder: str) -> ServedModel:
    model, server = load_model(folder), sys.modules.get("mlflow.pyfunc.scoring_server")
    if server and any(map(_would_be_misread, model.schema.columns)):
        server.parse_csv_input = _csv_as_text  # type: ignore[attr-defined]
    return ServedModel(model)


def _would_be_misread(column: Column) -> bool:
    """Whether pandas changes one of its levels, or may change one that counts as pooled."""
    keys = level_keys(column.levels)
    # Each level in a column of its own, above a gap, which turns integers into floats.
    text = pd.DataFrame([[*keys, 0], [None]]).to_csv(index=False)
    read = pd.read_csv(io.StringIO(text)).iloc[0, :-1]
    is_same = [level_key(str(cell)) for cell in read] == list(keys.values())
    return column.pooled or not is_same or bool(read.isna().any())


def _csv_as_text(csv_input: IO[str], schema: object = None) -> pd.DataFrame:
    """pandas would take the level None for a gap, and the code 007 for a number."""
    return pd.read_csv(csv_input, dtype=str, keep_default_na=False, skip_blank_lines=False)
