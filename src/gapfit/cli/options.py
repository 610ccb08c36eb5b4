"""The arguments that several commands take, and the settings that they stand for."""

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from gapfit.study.settings import TABLE_PRESET, Settings

OPTION_KEYS = {
    "table": "data.source",
    "target": "data.target",
    "test": "data.test_source",
    "copied": "data.keep",
    "subgroups": "evaluate.by",
}


def path(text: str) -> Path:
    return Path(text).expanduser()


def add_table(parser: ArgumentParser, nargs: str | None = None) -> None:
    add = parser.add_argument
    add("table", metavar="TABLE", nargs=nargs, help="text, Excel, Parquet, SPSS, Stata, SAS...")
    add("keys", metavar="key=value", nargs="*", default=[], help="changes to the settings")


def add_target(parser: ArgumentParser) -> None:
    about = "the class to predict; a number if there is no header"
    parser.add_argument("--target", metavar="COLUMN", help=about)


def add_force(parser: ArgumentParser) -> None:
    about = "replace files that this command did not write, or that were changed since"
    parser.add_argument("--force", action="store_true", help=about)


def add_study(parser: ArgumentParser) -> None:
    add_table(parser, nargs="?")
    add_target(parser)
    parser.add_argument("--test", metavar="TABLE", help="rows to report on, never used to choose")
    about = "copy it to out_of_fold.csv and test_predictions.csv"
    parser.add_argument("--keep", metavar="COLUMN", dest="copied", action="append", help=about)
    about = "score its subgroups apart, on held-out rows; may be repeated"
    parser.add_argument("--by", metavar="COLUMN", dest="subgroups", action="append", help=about)


def settle_table(arguments: Namespace) -> None:
    """Where TABLE is optional, the first key=value may have landed in its place."""
    first = arguments.table or ""
    if re.match(r"[+~]*[\w./]+=", first) and not Path(first).exists():
        arguments.table, arguments.keys = None, [first, *arguments.keys]


def option_values(arguments: Namespace) -> dict[str, Any]:
    values = {key: getattr(arguments, name, None) for name, key in OPTION_KEYS.items()}
    return {key: value for key, value in values.items() if value is not None}


def typed_keys(arguments: Namespace) -> list[str]:
    return [own.lstrip("+").partition("=")[0] for own in arguments.keys]


def settings_of(arguments: Namespace) -> Settings:
    """From the command line alone. Only `gapfit run` starts from a project's params.yaml."""
    base = Settings().updated(TABLE_PRESET if arguments.table else {})
    if not arguments.keys:
        return base.updated(option_values(arguments))
    from gapfit.pipeline.sweep.grammar import changed, single_values  # Hydra is slow to import

    return changed(base, single_values(arguments.keys) | option_values(arguments))
