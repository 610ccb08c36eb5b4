"""The command line. A command is a module here with `EXAMPLES`, `add_arguments` and `main`."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from gapfit import __version__
from gapfit.support.command import exit_status

COMMANDS = {
    "run": "Compare the strategies and solvers, and write the report and the model.",
    "inspect": "Show how a table is read: its rows, the kinds of its columns, its gaps.",
    "fill": "Write the table without its gaps, and say how good each column's fills are.",
    "predict": "Score new rows with a saved model, as CSV: prediction, p_<class>...",
    "validate": "Check whether a saved model still holds on new rows, and for whom.",
    "export": "Write a saved model as SQL, as a calculator page, or as a score of points.",
    "ui": "Start the MLflow UI on this project's runs.",
    "init": "Write a new DVC project, for your table or else for Horse Colic.",
}


def main(argv: Sequence[str] | None = None) -> int:
    name, *rest = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name not in COMMANDS:
        _overview().parse_args([name])  # prints the help, the version or an error, and exits
    command = import_module(f"gapfit.cli.{name}")
    parser = argparse.ArgumentParser(
        prog=f"gapfit {name}",
        description=COMMANDS[name],
        epilog=f"examples:{command.EXAMPLES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    command.add_arguments(parser)
    return exit_status(lambda: command.main(parser.parse_intermixed_args(rest)))


def _overview() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gapfit",
        description="Find out how to treat a table's gaps, how sure that is, and get the model.",
        epilog="Start with: gapfit run TABLE --target COLUMN",
    )
    parser.add_argument("--version", action="version", version=f"gapfit {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
