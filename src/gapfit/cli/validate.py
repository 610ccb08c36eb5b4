import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from gapfit.cli.options import add_force, add_table, path, settings_of, typed_keys
from gapfit.pipeline.project import project_root
from gapfit.pipeline.tracking.store import next_steps
from gapfit.pipeline.tracking.writer import Writer
from gapfit.study.settings import asked_threshold
from gapfit.support.errors import InputError
from gapfit.support.words import printable

EXAMPLES = """
  gapfit validate reports/model next_year.csv
  gapfit validate reports/model next_year.csv --by age --by sex --recalibrate --out checked
  gapfit validate reports/model next_year.csv --against old_study/model"""


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL_DIR", type=path, help="a study's model/")
    add_table(parser)
    about = "score each of its subgroups; numbers are cut into bands; may be repeated"
    add("--by", metavar="COLUMN", action="append", default=[], help=about)
    add("--against", metavar="MODEL_DIR_OR_COLUMN", help="compare with that model or score")
    add("--recalibrate", action="store_true", help="write a copy with corrected probabilities")
    add("--out", metavar="DIR", type=path, help="default: a new folder in reports/validations/")
    add_force(parser)


def main(arguments: Namespace) -> int:
    settings, out = settings_of(arguments), arguments.out
    keys = typed_keys(arguments)
    home = arguments.model.resolve()
    if out and (home.is_relative_to(out.resolve() / "model") or out.resolve().is_relative_to(home)):
        raise InputError(f"{out} holds the model, which stays as it is. Choose another --out.")
    with Writer() as writer:  # first, so that MLflow is imported meanwhile
        from gapfit.advice.validation import advised_check
        from gapfit.datasets.load import sha256_of
        from gapfit.model.model import load_model
        from gapfit.pipeline.out_folder import claim
        from gapfit.pipeline.tracking.validation import log_validation
        from gapfit.report.terminal import conclusion
        from gapfit.report.validation import write_validation
        from gapfit.validation.validate import Questions, assess, rival_of

        model, table = load_model(arguments.model), path(arguments.table)
        rival, threshold = (
            arguments.against and rival_of(arguments.against),
            asked_threshold(settings, keys),
        )
        asked = Questions(tuple(arguments.by), arguments.recalibrate, rival, threshold)
        facts = assess(model, table, settings.data, asked)
        result = advised_check(facts)
        default = Path(os.path.relpath(project_root() / "reports/validations"))
        with claim(out, default, os.urandom(6).hex(), "validate", arguments.force) as folder:
            with folder.publishing() as draft:
                write_validation(result, draft)
            folder.unfinished.unlink()
            print(f"{conclusion(result)}\n", flush=True)
            options = {
                "by": ", ".join(arguments.by) or None,
                "recalibrate": arguments.recalibrate,
                "against": arguments.against,
            }
            params = options | {key: settings.as_cells()[key] for key in keys}
            sha256 = sha256_of(table)
            is_logged = log_validation(writer, folder, arguments.model, facts, sha256, params)
    for note in writer.notes:
        print(printable(f"note: {note}"))
    models = {"model": arguments.model, "copy": folder.path / "model"}
    print(next_steps(folder.path, models.get(result.usable or ""), is_logged))
    return 0 if is_logged else 1
