"""`gapfit validate` as an MLflow run."""

import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from gapfit.pipeline.out_folder import OutFolder, identity_of
from gapfit.pipeline.tracking import describe
from gapfit.pipeline.tracking.anonymous import shared_check
from gapfit.pipeline.tracking.entries import FOLDER_TAG, RunEntry, Subject, TableEntry
from gapfit.pipeline.tracking.writer import Writer
from gapfit.report.validation import write_validation
from gapfit.validation.records import Screening, Validation

STANDINGS = {True: "holds", False: "fails", None: "unproven"}
FILES = ("metrics.json", "report.html")


def log_validation(
    writer: Writer,
    out: OutFolder,
    model_folder: Path,
    facts: Validation | Screening,
    sha256: str,
    params: dict[str, object],
) -> bool:
    """Log it, linked to the model's run. `sha256` is the table's. Returns whether that worked."""
    schema, name, recalibrated = facts.model.schema, Path(facts.name).stem, None
    table = TableEntry(facts.name, sha256, facts.rows, describe.column_types(schema), "validation")
    if facts.recalibrated:
        copy = describe.model_entry(f"{name} recalibrated", out.path / "model", schema, {})
        recalibrated = replace(copy, params=params, tables=[table])
    shared, files = shared_check(facts), describe.results_in(out.path, FILES)
    if params.get("by"):
        with TemporaryDirectory() as draft:
            write_validation(shared, Path(draft))
            files = describe.results_in(Path(draft), FILES)
    tags = {"standing": STANDINGS[facts.holds], FOLDER_TAG: out.identity()}
    entry = RunEntry(
        os.urandom(12).hex(),
        name,
        params=params,
        tags=describe.origin_tags("gapfit validate") | describe.verdict_tags(shared.verdict) | tags,
        figures=facts.scores,
        files=files,
        tables=[table],
    )
    home = model_folder.resolve()
    saved, label = (home / "model.json").read_bytes(), f"{home.parent.name}/{home.name}"
    subject = Subject(label, saved, identity_of(home.parent))
    writer.send("add_validation", entry, subject, recalibrated)
    return writer.wait()
