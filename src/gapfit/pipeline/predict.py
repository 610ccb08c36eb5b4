"""`gapfit predict`: a saved model and a file of new rows in, a CSV of predictions out."""

import io
import sys
from pathlib import Path

import pandas as pd

from gapfit.model.model import load_model
from gapfit.model.predictions import prediction_table
from gapfit.support.errors import InputError
from gapfit.support.files import write_whole
from gapfit.support.spreadsheet import to_csv
from gapfit.support.words import printable
from gapfit.tables.load import read_rows
from gapfit.tables.settings import DataSettings

OTHER_FORMATS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".arff", ".json", ".gz")


def predict(
    folder: Path,
    reading: DataSettings,
    keep: tuple[str, ...],
    out: Path | None,
    threshold: float | None = None,
) -> None:
    model, table = load_model(folder), Path(reading.source).expanduser()
    if out and out.suffix.lower() in OTHER_FORMATS:
        raise InputError(f"Predictions are written as CSV. Use --out {out.with_suffix('.csv')}.")
    values, kept, findings = read_rows(model.schema, table, reading, keep)
    for finding in findings:
        print(printable(f"note: {finding.seen} {finding.remedy}"), file=sys.stderr)
    log_p = model.log_proba(values)
    predictions = prediction_table(model.schema, log_p, threshold or model.threshold)
    content = to_csv(pd.concat([kept, predictions], axis=1) if keep else predictions)
    if out and out.exists() and not _is_earlier_output(out, content, table):
        raise InputError(
            f"{out} exists, and holds other columns than these predictions. Choose another --out."
        )
    if out:
        write_whole(out, content)
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()


def _is_earlier_output(out: Path, content: bytes, table: Path) -> bool:
    """Whether replacing it loses no column, such as one of the user's notes."""
    if not out.is_file() or out.samefile(table):
        return False
    with out.open("rb") as file:
        header = file.readline(1_000_000)
    old, new = (set(line.rstrip().split(b",")) for line in (header, io.BytesIO(content).readline()))
    return not header or (b"prediction" in old and old <= new)
