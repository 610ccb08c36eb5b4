from argparse import ArgumentParser, Namespace

from gapfit.cli.options import add_table, path, settings_of
from gapfit.support.errors import InputError

EXAMPLES = "\n  gapfit predict reports/model next_week.csv --keep patient --out scored.csv"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL_DIR", type=path, help="a study's model/")
    add_table(parser)
    add("--keep", "--id", metavar="COLUMN", action="append", help="copy it to the output")
    add("--out", metavar="FILE", type=path, help="default: standard output")


def main(arguments: Namespace) -> None:
    from gapfit.pipeline.predict import predict

    settings = settings_of(arguments)
    keys = [key.lstrip("+").partition("=")[0] for key in arguments.keys]
    if fixed := [k for k in keys if not k.startswith("data.") and k != "evaluate.threshold"]:
        raise InputError(
            f"{fixed[0]} was fixed when the model was fitted. Set it in `gapfit run`; predict "
            "takes only the data keys and evaluate.threshold."
        )
    threshold = settings.evaluate.threshold if "evaluate.threshold" in keys else None
    predict(arguments.model, settings.data, tuple(arguments.keep or ()), arguments.out, threshold)
