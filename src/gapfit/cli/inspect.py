from argparse import ArgumentParser, Namespace

from gapfit.cli.options import add_table, add_target, settings_of

EXAMPLES = "\n  gapfit inspect clinic.csv --target outcome data.missing=[999]"


def add_arguments(parser: ArgumentParser) -> None:
    add_table(parser)
    add_target(parser)


def main(arguments: Namespace) -> None:
    from gapfit.report.inspection import describe

    print(describe(settings_of(arguments).data))
