"""`gapfit predict`: a saved model and a file of new rows in, a CSV of predictions out."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from gapfit.cli.options import add_force, add_table, path, settings_of, typed_keys
from gapfit.study.settings import asked_threshold
from gapfit.support.words import printable
from gapfit.support.written import Output
from gapfit.tables.write.endings import check_ending

EXAMPLES = "\n  gapfit predict reports/model next_week.csv --keep patient --out scored.csv"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL_DIR", type=path, help="a study's model/")
    add_table(parser)
    add("--keep", "--id", metavar="COLUMN", action="append", help="copy it to the output")
    about = "add each row's reasons, the range that its gaps leave, and what to measure next"
    add("--explain", action="store_true", help=about)
    add("--out", metavar="FILE", type=path, help="default: standard output")
    add_force(parser)


def main(arguments: Namespace) -> None:
    import pandas as pd

    from gapfit.model.model import load_model
    from gapfit.tables.load import read_rows
    from gapfit.tables.write.spreadsheet import to_csv

    settings, table, out = settings_of(arguments), path(arguments.table), arguments.out
    keys = typed_keys(arguments)
    threshold = asked_threshold(settings, keys)
    output = out and Output(out, "predict", arguments.force)
    if output:
        check_ending(out, ())
        output.check(*filter(Path.exists, [table, arguments.model]))
    model = load_model(arguments.model)
    if threshold is not None:
        if len(model.schema.classes) > 2:
            _note("With more than two classes the likeliest is predicted, whatever the threshold.")
        model = replace(model, threshold=threshold)

    keep = tuple(arguments.keep or ())
    encoded = read_rows(model.schema, table, settings.data, keep)
    for finding in encoded.findings:
        _note(finding.in_terminal)
    if arguments.explain and model.copula is None:
        _note(
            "This model was saved by gapfit 0.1.0, which did not keep all that --explain needs. "
            "Run its study again to fill the blanks."
        )
    predictions = model.table_of(encoded, arguments.explain)
    content = to_csv(pd.concat([encoded.kept, predictions], axis=1) if keep else predictions)
    with output.opened() if output else nullcontext(sys.stdout.buffer) as file:
        file.write(content)
        file.flush()


def _note(text: str) -> None:
    print(printable(f"note: {text}"), file=sys.stderr)
