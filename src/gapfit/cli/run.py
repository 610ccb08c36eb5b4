from argparse import SUPPRESS, ArgumentParser, Namespace

from gapfit.cli.options import add_force, add_study, option_values, path, settle_table
from gapfit.pipeline.params import params_text, starting_settings
from gapfit.pipeline.project import allow_imports, project_root
from gapfit.pipeline.sweep.overrides import plan
from gapfit.pipeline.tracking.writer import Writer
from gapfit.support.errors import InputError

EXAMPLES = """
  gapfit run                                    the study in params.yaml
  gapfit run clinic.xlsx --target outcome       your own table
  gapfit run experiment=book train.l2=0         a preset from conf/experiment/, with a change
  gapfit run -m impute.method=mean,knn train.l2=0.1,1,10
  gapfit run -m sweep=learning_rate             a preset from conf/sweep/

`gapfit run --keys` lists every key with its value and meaning."""


def add_arguments(parser: ArgumentParser) -> None:
    add_study(parser)
    add = parser.add_argument
    add("-m", "--multirun", action="store_true", help="sweep over keys that have several values")
    add("--out", metavar="DIR", type=path, help="default: a new folder under reports/runs/")
    add_force(parser)
    add("--keys", dest="show_keys", action="store_true", help="print the settings and stop")
    add("-c", "--cfg", choices=("job", "hydra", "all"), help="as in Hydra; job is --keys")
    add("--resolve", action="store_true", help=SUPPRESS)  # Hydra's; the settings always are


def main(arguments: Namespace) -> int:
    settle_table(arguments)
    root = project_root()
    allow_imports(root)
    base = starting_settings(root, arguments.table)
    with plan(root, base, arguments.keys, arguments.multirun, option_values(arguments)) as planned:
        if shown := arguments.cfg or (arguments.show_keys and "job"):
            print(planned.hydra_text() if shown != "job" else "", end="")
            print(params_text(planned.jobs[0]) if shown != "hydra" else "", end="")
            return 0
        if arguments.out and planned.out and arguments.out != planned.out:
            raise InputError("--out and Hydra's dir name two folders. Give one of them.")
        with Writer() as writer:  # first, so that MLflow is imported while the study is
            from gapfit.pipeline.sweep.run import run

            return run(planned, root, arguments.out or planned.out, writer, arguments.force)
