"""A saved model as an MLflow model, which carries the code that it needs."""

import re
import shutil
import warnings
from importlib.metadata import version
from pathlib import Path

from mlflow import pyfunc
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

from gapfit.pipeline.project import PACKAGE, code_digest
from gapfit.pipeline.tracking.entries import ModelEntry

# gapfit itself travels inside the model, so that no package index is asked for that name.
LAYERS = ("model", "terms", "impute", "logistic", "tables", "support")
MODULES = ("__init__.py", "pipeline/__init__.py", "pipeline/mlflow_model.py")
IMPORT = re.compile(rb'(from |import_module\(f?")gapfit\.')
REQUIREMENTS = (
    *("mlflow", "msgspec", "numba", "numpy", "pandas"),
    *("pyarrow", "python-calamine", "scikit-learn", "scipy", "threadpoolctl", "tqdm"),
)


def save_mlflow_model(model: ModelEntry, destination: Path, run_id: str, model_id: str) -> None:
    """`destination` is to be made in a temporary folder, which is used for the parts."""
    # With a type, MLflow would refuse whole numbers for a double, and codes for a string.
    inputs = [ColSpec(AnyType(), name, required) for name, required in model.inputs.items()]
    outputs = [ColSpec(kind, name) for name, kind in model.outputs.items()]
    # MLflow puts the copy first on the path. Under this name it hides no installed gapfit, nor
    # the copy that a model of another release has.
    package = f"gapfit_{code_digest()[:12]}"
    data, code = destination.parent / "data/model", destination.with_name(package)
    data.mkdir(parents=True)
    for name, content in model.files.items():
        (data / name).write_bytes(content)
    modules = [file for layer in LAYERS for file in (PACKAGE / layer).rglob("*.py")]
    for file in (*modules, *(PACKAGE / module for module in MODULES)):
        copy = code / file.relative_to(PACKAGE)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(IMPORT.sub(rf"\1{package}.".encode(), file.read_bytes()))
    # MLflow asks for an example, which would be one of the user's rows.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        pyfunc.save_model(
            destination,
            loader_module=f"{package}.pipeline.mlflow_model",
            data_path=data,
            code_paths=[code],
            mlflow_model=Model(run_id=run_id, model_id=model_id),
            signature=ModelSignature(Schema([*inputs]), Schema([*outputs])),
            pip_requirements=[f"{name}=={version(name)}" for name in REQUIREMENTS],
        )
    # Beside MLmodel too, so that the downloaded folder also works with `gapfit predict`.
    shutil.copytree(data, destination, dirs_exist_ok=True)
