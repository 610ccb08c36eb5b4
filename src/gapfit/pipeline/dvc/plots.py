"""The tables behind `dvc plots show`."""

from pathlib import Path

import pandas as pd

from gapfit.logistic.settings import SOLVERS
from gapfit.study.records import Study
from gapfit.tables.write.spreadsheet import to_csv

MOST_ROWS = 20_000  # DVC puts every row into its page


def write_plots(study: Study, folder: Path) -> None:
    folder.mkdir()
    choice = study.choice
    histories = {t.candidate.solver: t.fit.history for t in choice.solvers} if choice else {}
    for solver in SOLVERS:
        history = histories.get(solver)
        curve = {"epoch": history.epochs, "cost": history.costs} if history else {}
        (folder / f"{solver}.csv").write_bytes(
            to_csv(pd.DataFrame(curve, columns=["epoch", "cost"]))
        )
    pairs = pd.DataFrame(columns=["actual", "predicted"])
    if choice:
        confusion = (choice.tested or choice.held_out).confusion
        counts = confusion["rows"]
        counts = (counts * min(MOST_ROWS / counts.sum(), 1)).round().astype(int)
        pairs = confusion.loc[counts.index.repeat(counts), ["actual", "predicted"]]
    (folder / "confusion.csv").write_bytes(to_csv(pairs))
