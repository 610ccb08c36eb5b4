"""`gapfit predict`: a saved model and a file of new rows in, a CSV of predictions out."""

import re
import sys
from pathlib import Path

import pandas as pd

from gapfit.study.model import load_model, prediction_table
from gapfit.support.errors import InputError
from gapfit.support.files import write_whole
from gapfit.support.spreadsheet import to_csv
from gapfit.support.words import counted, printable
from gapfit.tables.load import read_rows
from gapfit.tables.settings import DataSettings


def predict(folder: Path, reading: DataSettings, keep: tuple[str, ...], out: Path | None) -> None:
    model, table = load_model(folder), Path(reading.source).expanduser()
    if out and out.exists() and not _holds_predictions(out, table):
        raise InputError(
            f"{out} exists, and holds no predictions to replace. Choose another --out."
        )
    values, unseen, kept, findings = read_rows(model.schema, table, reading, keep)
    notes = [f"{finding.seen} {finding.remedy}" for finding in findings]
    for column, count in unseen.items():
        rows = counted(count, "row")
        notes.append(f'"{column}" has a level unseen or rare in training in {rows}')
    for note in notes:
        print(printable(f"note: {note}"), file=sys.stderr)
    predictions = prediction_table(model.schema, model.log_proba(values), model.threshold)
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
    return not header or bool(re.search(rb'(^|,)prediction,"?p_', header))
