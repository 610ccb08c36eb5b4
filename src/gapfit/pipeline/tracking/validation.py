"""`gapfit validate` as an MLflow run."""

import json
import os
from pathlib import Path

from gapfit.model.model import load_model
from gapfit.pipeline.tracking import describe
from gapfit.pipeline.tracking.entries import RunEntry, TableEntry
from gapfit.pipeline.tracking.writer import Writer


def log_validation(
    writer: Writer,
    folder: Path,
    model_folder: Path,
    table: tuple[str, str, int],
    verdict: str,
    params: dict[str, object],
) -> bool:
    """Log what `folder` holds, linked to the model's run. Returns whether that succeeded.

    `table` is its name, its file's sha256 and its number of rows.
    """
    schema, name = load_model(model_folder).schema, Path(table[0]).stem
    recalibrated = None
    if (folder / "model").exists():
        recalibrated = describe.model_entry(f"{name} recalibrated", folder / "model", schema, {})
    # The page and the verdict name the subgroups of --by, which may be patients.
    files = ("metrics.json",) if params.get("by") else ("metrics.json", "report.html")
    tags = {} if params.get("by") else describe.verdict_tags(verdict)
    entry = RunEntry(
        os.urandom(12).hex(),
        f"{name} validation",
        params=params,
        tags=describe.origin_tags("gapfit validate") | tags,
        figures=json.loads((folder / "metrics.json").read_bytes()),
        files=describe.results_in(folder, files),
        tables=[TableEntry(*table, describe.column_types(schema), "validation")],
    )
    writer.send("add_validation", entry, (model_folder / "model.json").read_bytes(), recalibrated)
    return writer.wait()
