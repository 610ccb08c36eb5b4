"""Tables, models and their origin, as entries for MLflow."""

import getpass
import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from gapfit import __version__
from gapfit.pipeline.project import home
from gapfit.pipeline.tracking.entries import ModelEntry, TableEntry
from gapfit.pipeline.tracking.store import EXPERIMENT_TAG
from gapfit.support.words import markdown_safe
from gapfit.tables.table import Dataset, Schema

TYPES = {"text": "string", "integer": "long", "float": "double", "boolean": "boolean"}


def table_entry(data: Dataset) -> TableEntry:
    # A built-in set has no file, so the digest of its content stands in.
    sha256 = data.file_digest or data.digest
    return TableEntry(data.name, sha256, len(data.train.labels), column_types(data.schema))


def column_types(schema: Schema) -> dict[str, str]:
    types = {column.name: "string" if column.levels else "double" for column in schema.columns}
    return types | {schema.target: TYPES[schema.class_type]}


def model_entry(name: str, folder: Path, schema: Schema, as_written: dict[str, str]) -> ModelEntry:
    """MLflow hides unlisted columns from a model, so a tidied name is listed in both spellings."""
    inputs = {column.name: column.name not in as_written for column in schema.columns}
    inputs |= {as_written[tidied]: False for tidied in inputs if tidied in as_written}
    probabilities = {f"p_{label}": "double" for label in schema.classes}
    outputs = {"prediction": TYPES[schema.class_type], **probabilities, "note": "string"}
    files = {file.name: file.read_bytes() for file in folder.iterdir()}
    return ModelEntry(re.sub(r"""[/:.%"']""", "_", name), files, inputs, outputs)


def results_in(folder: Path, names: tuple[str, ...]) -> dict[str, bytes]:
    files = {name: (folder / name).read_bytes() for name in names if (folder / name).exists()}
    return {name: content for name, content in files.items() if content}


def verdict_tags(verdict: str) -> dict[str, str]:
    return {"verdict": verdict[:4000], "mlflow.note.content": markdown_safe(verdict)[:4000]}


def origin_tags(command: str) -> dict[str, str]:
    tags = {
        "gapfit.version": __version__,
        "mlflow.source.name": command,
        "mlflow.source.type": "LOCAL",
        EXPERIMENT_TAG: os.environ.get("DVC_EXP_NAME", ""),
    }
    with suppress(OSError, KeyError):  # a container's user may have no name
        tags["mlflow.user"] = getpass.getuser()
    with suppress(OSError):
        git = subprocess.run(["git", "rev-parse", "HEAD"], cwd=home(), capture_output=True)
        tags["mlflow.source.git.commit"] = "" if git.returncode else git.stdout.decode().strip()
    return {name: value for name, value in tags.items() if value}
