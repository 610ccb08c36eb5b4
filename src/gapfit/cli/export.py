"""`gapfit export`: a saved model as SQL, as a calculator, or as a score of points."""

from argparse import ArgumentParser, Namespace

from gapfit.cli.options import add_force, path
from gapfit.support.errors import InputError
from gapfit.support.words import printable
from gapfit.support.written import Output

EXAMPLES = """
  gapfit export reports/model --to sql --out score.sql --table patients
  gapfit export reports/model --to calculator --out risk.html
  gapfit export reports/model --to points --out points.html"""


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL_DIR", type=path, help="a study's model/")
    add("--to", choices=("sql", "calculator", "points"), required=True)
    add("--out", metavar="FILE", type=path, required=True)
    add("--table", metavar="NAME", help="the table that the SQL reads; default: input")
    add_force(parser)


def main(arguments: Namespace) -> None:
    from gapfit.advice.export import rounding_cost
    from gapfit.export.formula import formula_of
    from gapfit.export.points import points_of
    from gapfit.export.sql import statement
    from gapfit.model.model import load_model
    from gapfit.report.export import calculator_page, points_page

    out, remark = arguments.out, ""
    if arguments.to != "sql" and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out} would be a web page. End --out in .html.")
    if arguments.to != "sql" and arguments.table:
        raise InputError("--table names the table of --to sql. Leave it out.")
    model, output = load_model(arguments.model), Output(out, "export", arguments.force)
    output.check(arguments.model)
    if arguments.to == "sql":
        content = statement(formula_of(model), arguments.table or "input").encode()
    elif arguments.to == "calculator":
        content = calculator_page(model)
    else:
        points = points_of(model)
        content, remark = points_page(model, points), f" {rounding_cost(points)}"
    with output.opened() as file:
        file.write(content)
    print(printable(f"Wrote {out}.{remark}"))
