"""The saved model as an MLflow model. MLflow loads it through `_load_pyfunc`, without pickle."""

import shutil
import warnings
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from gapfit.model.model import Model, load_model
from gapfit.pipeline.project import PACKAGE

# gapfit itself travels inside the model, so that no package index is asked for that name.
NEEDED = ("mlflow", "msgspec", "numba", "numpy", "pandas", "pyarrow", "scipy", "threadpoolctl")
UNNEEDED = shutil.ignore_patterns("__pycache__", "report", "template")


def save_mlflow_model(source: Path, destination: Path) -> None:
    from mlflow import pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, Schema

    schema = load_model(source).schema
    # With a type, MLflow would refuse whole numbers for a double, and codes for a string.
    inputs = Schema([ColSpec(AnyType(), column.name) for column in schema.columns])
    outputs = [ColSpec("double", f"p_{name}") for name in schema.classes]
    code = shutil.copytree(PACKAGE, destination.with_name("gapfit"), ignore=UNNEEDED)
    # MLflow asks for an example, which would be one of the user's rows.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        pyfunc.save_model(
            destination,
            loader_module=__name__,
            data_path=source,
            code_paths=[code],
            signature=ModelSignature(inputs, Schema([ColSpec("string", "prediction"), *outputs])),
            pip_requirements=[f"{name}=={version(name)}" for name in NEEDED],
        )
    shutil.rmtree(code)
    # Beside MLmodel too, so that the downloaded folder also works with `gapfit predict`.
    shutil.copytree(source, destination, dirs_exist_ok=True)


@dataclass(frozen=True)
class _Predictor:
    model: Model

    def predict(self, rows: pd.DataFrame, params: object = None) -> pd.DataFrame:
        return self.model.predict_table(rows).astype({"prediction": str})


def _load_pyfunc(folder: str) -> _Predictor:
    return _Predictor(load_model(folder))
