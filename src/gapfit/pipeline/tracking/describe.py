"""Tables, models and their origin, as entries for MLflow."""

import getpass
import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from gapfit import __version__
from gapfit.datasets.load import sha256_of
from gapfit.pipeline.project import home, located
from gapfit.pipeline.tracking.entries import ModelEntry, TableEntry
from gapfit.pipeline.tracking.store import EXPERIMENT_TAG
from gapfit.support.words import markdown_safe, printable
from gapfit.tables.table import Dataset, Schema

TYPES = {"text": "string", "integer": "long", "float": "double", "boolean": "boolean"}


def table_entries(data: Dataset, test_source: str | None) -> list[TableEntry]:
    """The training table, and the test table if there is one."""
    # A built-in set has no file, so the digest of its content stands in.
    sha256, types = data.file_digest or data.digest, column_types(data.schema)
    tables = [TableEntry(data.name, sha256, len(data.train.labels), types)]
    if data.test is not None:
        name, sha256 = f"{data.name} test", data.digest
        if test_source and (file := located(test_source)).exists():
            name, sha256 = printable(file.name), sha256_of(file)
        tables.append(TableEntry(name, sha256, len(data.test.labels), types, "test"))
    return tables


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
