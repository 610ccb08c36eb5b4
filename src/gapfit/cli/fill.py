"""`gapfit fill`: the table without its gaps, and a word on each column."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gapfit.cli.options import add_force, add_table, path, settings_of, typed_keys
from gapfit.support.errors import InputError
from gapfit.support.words import printable
from gapfit.support.written import Output

EXAMPLES = """
  gapfit fill clinic.csv                              writes clinic_filled.csv
  gapfit fill clinic.xlsx --target outcome --out complete.parquet
  gapfit fill clinic.csv --draws 20                   multiple imputations, for mice::as.mids
  gapfit fill clinic.csv --report fills.html          a page to check the fills with
  gapfit fill next_week.csv --model reports/model     as that model fills them"""


def add_arguments(parser: ArgumentParser) -> None:
    add_table(parser)
    add = parser.add_argument
    add("--out", metavar="FILE", type=path, help="default: beside TABLE, in its format")
    add("--target", metavar="COLUMN", help="leave it alone, and keep it out of the best guesses")
    add("--draws", metavar="M", type=int, help="write M plausible tables, for pooled intervals")
    add("--model", metavar="MODEL_DIR", type=path, help="fill exactly as this saved model does")
    about = 'also fill suspected codes and slips, and gaps that may mean "does not apply"'
    add("--doubtful", action="store_true", help=about)
    add("--report", metavar="FILE", type=path, help="write a page that shows the gaps and fills")
    add_force(parser)


def main(arguments: Namespace) -> None:
    from gapfit.advice.fill import by_column, headline, notes_on_file, obeyed
    from gapfit.filling.file import fill_file
    from gapfit.model.model import load_model
    from gapfit.report.columns import in_columns

    settings, draws = settings_of(arguments), arguments.draws
    _check_keys(arguments)
    model = load_model(arguments.model) if arguments.model else None
    report = arguments.report and Output(arguments.report, "fill", arguments.force)
    if report:
        report.check(*filter(Path.exists, [path(arguments.table)]))
    sections = settings.data, settings.impute, settings.inference, settings.seed
    done = fill_file(*sections, arguments.out, draws, model, arguments.doubtful, arguments.force)
    written, notes = str(done.out), notes_on_file(done, settings.data)
    if report:
        from gapfit.report.filling import fill_report

        with report.opened() as file:
            file.write(fill_report(done, notes))
        written += f" and {arguments.report}"
    table = by_column(done.fills)
    parts = [
        f"{headline(done.fills, draws)}, and wrote {written}.",
        in_columns(table) if table[1:] else "",
        "\n".join(f"- {note}" for note in (*notes, *obeyed(done.gaps))),
    ]
    print(printable("\n\n".join(filter(None, parts))))


def _check_keys(arguments: Namespace) -> None:
    if arguments.model and arguments.draws is not None:
        raise InputError("A saved model fills each gap once. Give --model or --draws, not both.")
    if arguments.report and arguments.report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{arguments.report} would be a web page. End --report in .html.")
    taken = ("data.",) if arguments.model else ("data.", "impute.", "seed", "inference.shift")
    for key in typed_keys(arguments):
        if not key.startswith(taken) or key == "impute.indicator":
            what = (
                "data keys" if arguments.model else "data and impute keys, inference.shift and seed"
            )
            raise InputError(f"{key} has no effect here. This command takes only the {what}.")
