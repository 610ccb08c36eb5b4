"""What MLflow loads: logged models name `_load_pyfunc` here, and hold no pickle.

MLflow offers a model no say in how CSV is parsed or how a classifier is scored, so loading one
replaces three functions. tests/pipeline/test_served_model.py fails if MLflow moves them.
"""

import sys
from contextlib import suppress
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
        predicted = classes[table["prediction"].cat.codes.to_numpy()]
        return table.assign(prediction=predicted, note=table["note"].astype(object))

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
    """`mlflow.models.evaluate` needs bare labels, and its SHAP step fails on a column of text."""
    with suppress(ImportError, AttributeError):  # another MLflow must still load the model
        from mlflow.models.evaluation.evaluators import classifier, shap

        functions: Any = classifier._extract_predict_fn_and_predict_proba_fn
        explain = shap.ShapEvaluator._evaluate

        def own_functions(loaded: Any) -> Any:
            if not _is_ours(loaded):
                return functions(loaded)
            return loaded.get_raw_model().predict, loaded.get_raw_model().predict_proba

        def explain_others(evaluator: Any, loaded: Any, *arguments: Any, **options: Any) -> Any:
            return None if _is_ours(loaded) else explain(evaluator, loaded, *arguments, **options)

        classifier._extract_predict_fn_and_predict_proba_fn = own_functions
        shap.ShapEvaluator._evaluate = explain_others  # type: ignore[method-assign, assignment]


def _is_ours(loaded: object) -> bool:
    return getattr(loaded, "loader_module", None) == __name__
