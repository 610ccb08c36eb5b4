"""Arguments in, messages out. Each command imports only what it uses."""

import argparse
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gapfit import __version__
from gapfit.support.command import exit_status
from gapfit.support.errors import InputError

if TYPE_CHECKING:
    from gapfit.study.settings import Settings

EXAMPLES = {
    "run": """
  gapfit run                                    the study in params.yaml
  gapfit run clinic.xlsx --target outcome       your own table
  gapfit run experiment=book train.l2=0         a preset from conf/experiment/, with a change
  gapfit run -m impute.method=mean,knn train.l2=0.1,1,10
  gapfit run -m sweep=learning_rate             a preset from conf/sweep/

`gapfit run --keys` lists every key with its value and meaning.""",
    "inspect": "\n  gapfit inspect clinic.csv --target outcome data.missing=[999]",
    "predict": "\n  gapfit predict reports/model next_week.csv --keep patient --out scored.csv",
    "ui": "\n  gapfit ui --port 5001",
    "init": "\n  gapfit init clinic-study clinic.csv --target outcome",
}


def main(argv: Sequence[str] | None = None) -> int:
    parser, commands = _parsers()
    argv = list(sys.argv[1:] if argv is None else argv)
    if not argv or argv[0] not in commands:
        parser.parse_args(argv or ["--help"])
    arguments = commands[argv[0]].parse_intermixed_args(argv[1:])
    return exit_status(lambda: arguments.handler(arguments))


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = argparse.ArgumentParser(
        prog="gapfit",
        description="Find out how to treat a table's gaps, how sure that is, and get the model.",
        epilog="Start with: gapfit run TABLE --target COLUMN",
    )
    parser.add_argument("--version", action="version", version=f"gapfit {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for handler in (run, inspect, predict, ui, init):
        subparsers.add_parser(
            handler.__name__,
            help=handler.__doc__,
            description=handler.__doc__,
            epilog=f"examples:{EXAMPLES[handler.__name__]}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        ).set_defaults(handler=handler)
    commands = subparsers.choices
    commands["init"].add_argument(
        "folder", metavar="DIR", type=_path, help="where to put the project"
    )
    commands["predict"].add_argument(
        "model", metavar="MODEL_DIR", type=_path, help="a study's model/"
    )
    for name in ("run", "inspect", "predict", "init"):
        add = commands[name].add_argument
        count = "?" if name in ("run", "init") else None
        add("table", metavar="TABLE", nargs=count, help="delimited text, Excel, Parquet or ARFF")
        add("keys", metavar="key=value", nargs="*", default=[], help="changes to the settings")
        if name != "predict":
            add(
                "--target",
                metavar="COLUMN",
                help="the class to predict; a number if there is no header",
            )
        if name in ("run", "init"):
            add("--test", metavar="TABLE", help="rows to report on, never used to choose")
    add = commands["run"].add_argument
    add("-m", "--multirun", action="store_true", help="sweep over keys that have several values")
    add("--out", metavar="DIR", type=_path, help="default: a new folder under reports/runs/")
    add("--keys", dest="show_keys", action="store_true", help="print the settings and stop")
    add = commands["predict"].add_argument
    add(
        "--keep",
        "--id",
        metavar="COLUMN",
        action="append",
        default=[],
        help="copy it to the output",
    )
    add("--out", metavar="FILE", type=_path, help="default: standard output")
    commands["ui"].add_argument("--port", type=int, help="default: the first free one from 5000")
    return parser, commands


def run(arguments: argparse.Namespace) -> int:
    """Compare the strategies and solvers, and write the report and the model."""
    from gapfit.pipeline.params import params_text, starting_settings
    from gapfit.pipeline.project import project_root
    from gapfit.pipeline.sweep.overrides import plan

    root, fixed = project_root(), _table_keys(arguments)
    base = starting_settings(root, arguments.table)
    with plan(root, base, arguments.keys, arguments.multirun, fixed) as planned:
        if arguments.show_keys:
            print(params_text(planned.jobs[0]), end="")
            return 0
        from gapfit.pipeline.sweep.run import run

        return run(planned, root, arguments.out)


def inspect(arguments: argparse.Namespace) -> None:
    """Show how a table is read: its rows, the kinds of its columns, its gaps."""
    from gapfit.report.inspection import describe

    print(describe(_settings(arguments).data))


def predict(arguments: argparse.Namespace) -> None:
    """Score new rows with a saved model, as CSV: prediction, p_<class>..."""
    from gapfit.pipeline.predict import predict

    settings = _settings(arguments)
    keys = [key.lstrip("+").partition("=")[0] for key in arguments.keys]
    if fixed := [k for k in keys if not k.startswith("data.") and k != "evaluate.threshold"]:
        raise InputError(
            f"{fixed[0]} was fixed when the model was fitted. Set it in `gapfit run`; predict "
            "takes only the data keys and evaluate.threshold."
        )
    threshold = settings.evaluate.threshold if "evaluate.threshold" in keys else None
    predict(arguments.model, settings.data, tuple(arguments.keep), arguments.out, threshold)


def ui(arguments: argparse.Namespace) -> int:
    """Start the MLflow UI on this project's runs."""
    from gapfit.pipeline.tracking.ui import serve

    return serve(arguments.port)


def init(arguments: argparse.Namespace) -> None:
    """Write a new DVC project, for your table or else for Horse Colic."""
    from gapfit.pipeline.dvc.init import init

    init(arguments.folder, _settings(arguments))
    print(
        f"Wrote the project. Next:\n  cd {shlex.quote(str(arguments.folder))}\n  dvc repro\n"
        "Commit it to git before you use `dvc exp run`."
    )


def _settings(arguments: argparse.Namespace) -> "Settings":
    from gapfit.study.settings import TABLE_PRESET, Settings

    changes = _table_keys(arguments)
    if arguments.keys:
        from gapfit.pipeline.sweep.overrides import single_values

        changes = single_values(arguments.keys) | changes
    return Settings().updated((TABLE_PRESET if arguments.table else {}) | changes)


def _table_keys(arguments: argparse.Namespace) -> dict[str, Any]:
    # TABLE is optional, so the first key=value may have landed in its place.
    first = arguments.table or ""
    is_optional = arguments.handler in (run, init)
    if is_optional and re.match(r"[+~]*[\w./]+=", first) and not Path(first).is_file():
        arguments.table, arguments.keys = None, [first, *arguments.keys]
    given = {"data.source": "table", "data.target": "target", "data.test_source": "test"}
    keys = {key: getattr(arguments, name, None) for key, name in given.items()}
    return {key: value for key, value in keys.items() if value is not None}


def _path(text: str) -> Path:
    return Path(text).expanduser()
