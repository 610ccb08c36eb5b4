"""A saved model as an MLflow model, which carries the code that it needs."""

import shutil
import warnings
from importlib.metadata import version
from pathlib import Path

from mlflow import pyfunc
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

from gapfit.pipeline.project import PACKAGE
from gapfit.pipeline.tracking.entries import ModelEntry

# gapfit itself travels inside the model, so that no package index is asked for that name.
LAYERS = ("model", "terms", "impute", "logistic", "tables", "support")
MODULES = ("__init__.py", "pipeline/__init__.py", "pipeline/mlflow_model.py")
REQUIREMENTS = (
    *("mlflow", "msgspec", "numba", "numpy", "pandas"),
    *("pyarrow", "scikit-learn", "scipy", "threadpoolctl", "tqdm"),
)


def save_mlflow_model(model: ModelEntry, destination: Path, run_id: str, model_id: str) -> None:
    """`destination` is to be made in a temporary folder, which is used for the parts."""
    # With a type, MLflow would refuse whole numbers for a double, and codes for a string.
    inputs = [ColSpec(AnyType(), name, required) for name, required in model.inputs.items()]
    outputs = [ColSpec(kind, name) for name, kind in model.outputs.items()]
    data, code = destination.parent / "data/model", destination.with_name("gapfit")
    data.mkdir(parents=True)
    for name, content in model.files.items():
        (data / name).write_bytes(content)
    for layer in LAYERS:
        shutil.copytree(PACKAGE / layer, code / layer, ignore=shutil.ignore_patterns("__pycache__"))
    (code / "pipeline").mkdir()
    for module in MODULES:
        shutil.copy(PACKAGE / module, code / module)
    # MLflow asks for an example, which would be one of the user's rows.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        pyfunc.save_model(
            destination,
            loader_module="gapfit.pipeline.mlflow_model",
            data_path=data,
            code_paths=[code],
            mlflow_model=Model(run_id=run_id, model_id=model_id),
            signature=ModelSignature(Schema([*inputs]), Schema([*outputs])),
            pip_requirements=[f"{name}=={version(name)}" for name in REQUIREMENTS],
        )
    # Beside MLmodel too, so that the downloaded folder also works with `gapfit predict`.
    shutil.copytree(data, destination, dirs_exist_ok=True)
