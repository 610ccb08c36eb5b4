"""`gapfit predict`: a saved model and a file of new rows in, a CSV of predictions out."""

import io
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from gapfit.cli.options import add_table, path, settings_of
from gapfit.study.scoring.threshold import asked_threshold
from gapfit.support.errors import InputError
from gapfit.support.files import write_whole
from gapfit.support.words import printable

EXAMPLES = "\n  gapfit predict reports/model next_week.csv --keep patient --out scored.csv"
OTHER_FORMATS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".arff", ".json", ".gz")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL_DIR", type=path, help="a study's model/")
    add_table(parser)
    add("--keep", "--id", metavar="COLUMN", action="append", help="copy it to the output")
    about = "add each row's reasons, the range that its gaps leave, and what to measure next"
    add("--explain", action="store_true", help=about)
    add("--out", metavar="FILE", type=path, help="default: standard output")


def main(arguments: Namespace) -> None:
    import pandas as pd

    from gapfit.model.model import load_model
    from gapfit.support.spreadsheet import to_csv
    from gapfit.tables.load import read_rows

    settings, table, out = settings_of(arguments), path(arguments.table), arguments.out
    keys = [key.lstrip("+").partition("=")[0] for key in arguments.keys]
    threshold = asked_threshold(settings, keys)
    if out and out.suffix.lower() in OTHER_FORMATS:
        raise InputError(f"Predictions are written as CSV. Use --out {out.with_suffix('.csv')}.")
    model = load_model(arguments.model)
    if threshold is not None:
        if len(model.schema.classes) > 2:
            _note("With more than two classes the likeliest is predicted, whatever the threshold.")
        model = replace(model, threshold=threshold)

    keep = tuple(arguments.keep or ())
    values, kept, findings = read_rows(model.schema, table, settings.data, keep)
    for finding in findings:
        _note(f"{finding.seen} {finding.remedy}")
    if arguments.explain and model.copula is None:
        _note(
            "This model was saved by gapfit 0.1.0, which did not keep all that --explain needs. "
            "Run its study again to fill the blanks."
        )
    predictions = model.table_of(values, arguments.explain)
    _write(to_csv(pd.concat([kept, predictions], axis=1) if keep else predictions), out, table)


def _note(text: str) -> None:
    print(printable(f"note: {text}"), file=sys.stderr)


def _write(content: bytes, out: Path | None, table: Path) -> None:
    if out is None:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    elif not out.exists() or _is_earlier_output(out, content, table):
        write_whole(out, content)
    else:
        raise InputError(
            f"{out} exists, and holds other columns than these predictions. Choose another --out."
        )


def _is_earlier_output(out: Path, content: bytes, table: Path) -> bool:
    """Whether replacing it loses no column, such as one of the user's notes."""
    if not out.is_file() or out.samefile(table):
        return False
    with out.open("rb") as file:
        header = file.readline(1_000_000)
    old, new = (set(line.rstrip().split(b",")) for line in (header, io.BytesIO(content).readline()))
    return not header or (b"prediction" in old and old <= new)
