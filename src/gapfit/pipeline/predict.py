"""`gapfit predict`: a saved model and a file of new rows in, a CSV of predictions out."""

import re
import sys
from pathlib import Path

import pandas as pd

from gapfit.study.model import load_model, prediction_table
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
    if out and out.exists() and not _holds_predictions(out, table):
        raise InputError(
            f"{out} exists, and holds no predictions to replace. Choose another --out."
        )
    values, kept, findings = read_rows(model.schema, table, reading, keep)
    for finding in findings:
        print(printable(f"note: {finding.seen} {finding.remedy}"), file=sys.stderr)
    log_p = model.log_proba(values)
    predictions = prediction_table(model.schema, log_p, threshold or model.threshold)
    content = to_csv(pd.concat([kept, predictions], axis=1) if keep else predictions)
    if out:
        write_whole(out, content)
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()


def _holds_predictions(out: Path, table: Path) -> bool:
    if not out.is_file() or (table.exists() and out.samefile(table)):
        return False
    with out.open("rb") as file:
        header = file.readline(1_000_000)
    if re.match(rb"row,(repeat,fold,)?actual,prediction,", header):  # a study's own
        return False
    return not header or bool(re.search(rb'(^|,)prediction,"?p_', header))
