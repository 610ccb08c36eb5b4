"""What MLflow loads: logged models name `_load_pyfunc` here, and hold no pickle.

MLflow offers a model no say in how CSV is parsed or how a classifier is scored, so loading one
replaces a function of each. tests/pipeline/test_served_model.py fails if MLflow moves them.
"""

import sys
from dataclasses import dataclass
from functools import cache
from typing import IO, Any

import pandas as pd

from gapfit.model.model import Model, load_model
from gapfit.tables.columns.encode import class_values


@dataclass(frozen=True)
class Predictor:
    model: Model

    def predict(self, rows: pd.DataFrame, params: object = None) -> pd.DataFrame:
        """The columns of `gapfit predict`, with the classes in the type that the target had."""
        table = self.model.predict_table(rows)
        classes = class_values(self.model.schema)
        return table.assign(prediction=classes[table["prediction"].cat.codes.to_numpy()])

    def get_raw_model(self) -> Model:
        return self.model


def _load_pyfunc(folder: str) -> Predictor:
    if server := sys.modules.get("mlflow.pyfunc.scoring_server"):
        server.parse_csv_input = _csv_as_text  # type: ignore[attr-defined]
    _let_mlflow_evaluate()
    return Predictor(load_model(folder))


def _csv_as_text(csv_input: IO[str], schema: object = None) -> pd.DataFrame:
    """pandas would take the level None for a gap, and the code 007 for a number."""
    return pd.read_csv(csv_input, dtype=str, keep_default_na=False, skip_blank_lines=False)


@cache
def _let_mlflow_evaluate() -> None:
    """`mlflow.models.evaluate` needs bare labels, and their probabilities apart."""
    from mlflow.models.evaluation.evaluators import classifier

    usual = getattr(classifier, "_extract_predict_fn_and_predict_proba_fn", None)

    def predict_functions(loaded: Any) -> Any:
        if getattr(loaded, "loader_module", None) != __name__:
            return usual and usual(loaded)
        model = loaded.get_raw_model()
        return model.predict, model.predict_proba

    classifier._extract_predict_fn_and_predict_proba_fn = predict_functions
