import shlex
from argparse import ArgumentParser, Namespace

from gapfit.cli.options import add_study, path, settings_of, settle_table

EXAMPLES = "\n  gapfit init clinic-study clinic.csv --target outcome"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=path, help="where to put the project")
    add_study(parser)


def main(arguments: Namespace) -> None:
    from gapfit.pipeline.dvc.init import init

    settle_table(arguments)
    init(arguments.folder, settings_of(arguments))
    print(
        f"Wrote the project. Next:\n  cd {shlex.quote(str(arguments.folder))}\n  dvc repro\n"
        "Commit it to git before you use `dvc exp run`."
    )
